#pragma once

#include "cli/client.h"

namespace allot::cli::sinfo {

// `sinfo --reservation`, whose columns are fixed. Returns the exit status.
int list_reservations(Client& client, bool with_heading);

}  // namespace allot::cli::sinfo
