#include "web/faults.h"

#include "api/reply.h"

namespace allot::web {

unsigned status_for(Fault fault) {
  switch (fault) {
    case Fault::access_denied:
    case Fault::invalid_user: return 403;
    case Fault::invalid_job_id: return 404;
    case Fault::job_pending:
    case Fault::job_not_pending:
    case Fault::job_not_running:
    case Fault::job_suspended:
    case Fault::job_not_suspended:
    case Fault::job_finished:
    case Fault::job_already_done:
    case Fault::nodes_busy:
    case Fault::partition_in_use:
    case Fault::reservation_in_use:
    case Fault::reservation_overlap:
    case Fault::reservation_exists: return 409;
    case Fault::too_large: return 413;
    case Fault::not_supported: return 501;
    case Fault::unreachable:
    case Fault::storage_failed:
    case Fault::queue_full:
    case Fault::busy: return 503;
    case Fault::outcome_unknown: return 504;
    default: return 400;
  }
}

std::string error_body(const Error& error, std::string_view source) {
  return api::failure_text({error, std::string(source)});
}

}  // namespace allot::web
