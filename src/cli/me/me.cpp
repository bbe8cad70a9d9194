#include "cli/me/me.h"

#include "cli/terminal.h"

namespace allot::cli::me {

int run(Arguments /*arguments*/) { return report_error("me", words_for(Fault::not_supported)); }

}  // namespace allot::cli::me
