#include "cli/slurm/sreport/sreport.h"

#include "cli/terminal.h"

namespace allot::cli::sreport {

int run(Arguments /*arguments*/) { return report_error("sreport", words_for(Fault::not_supported)); }

}  // namespace allot::cli::sreport
