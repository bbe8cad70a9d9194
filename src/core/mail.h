#pragma once

#include "core/state.h"

namespace allot::core {

// Mails the job's owner if they asked for it. MAIL_END covers MAIL_FAIL. Unless they asked for each task's
// mail, an array is reported as a whole.
void send_mail(State& state, const Job& job, pb::MailEvent event);

// MailProg may run as root, so a recipient must not read as an option, a file or a command.
bool is_safe_recipient(std::string_view recipients);

}  // namespace allot::core
