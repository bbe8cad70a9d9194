#include "cli/slurm/sacctmgr/sacctmgr.h"

#include "cli/terminal.h"

namespace allot::cli::sacctmgr {

int run(Arguments /*arguments*/) { return report_error("sacctmgr", words_for(Fault::not_supported)); }

}  // namespace allot::cli::sacctmgr
