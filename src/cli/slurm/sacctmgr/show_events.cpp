#include "cli/slurm/sacctmgr/listings.h"
#include "cli/slurm/sreport/reports.h"

namespace allot::cli::sacctmgr {

Result<> show_events(Session& session, Arguments words) {
  const sreport::Modes modes{.parsable = session.modes.parsable, .no_header = session.modes.no_header};
  return sreport::list_events(session.ask, modes, words, wall_clock()).map(session.print);
}

}  // namespace allot::cli::sacctmgr
