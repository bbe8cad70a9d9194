#include "web/site/routes.h"

#include "web/dashboard/routes.h"
#include "web/events/routes.h"
#include "web/metrics/routes.h"
#include "web/session.h"
#include "web/slurm/routes.h"
#include "web/slurmdb/routes.h"
#include "web/work/routes.h"

namespace allot::web {

std::vector<Routes> every_route() {
  return {
      // clang-format off
      session_routes(),
      event_routes(),
      metrics_routes(),
      dashboard_routes(),
      work_routes(),
      slurm_unserved_routes(),  // Before job/{job_id}, which would take job/allocate.
      slurm_job_routes(),
      slurm_cluster_routes(),
      slurmdb::history_routes(),
      slurmdb::listing_routes(),
      slurmdb::change_routes(),
      openapi_routes(),
      // clang-format on
  };
}

}  // namespace allot::web
