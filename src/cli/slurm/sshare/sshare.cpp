#include "cli/slurm/sshare/sshare.h"

#include "cli/terminal.h"

namespace allot::cli::sshare {

int run(Arguments /*arguments*/) { return report_error("sshare", words_for(Fault::not_supported)); }

}  // namespace allot::cli::sshare
