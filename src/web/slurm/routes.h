#pragma once

#include "web/route.h"

// Slurm's REST API, /slurm/v0.0.44. See docs/rest.md.
namespace allot::web {

Routes slurm_job_routes();
Routes slurm_cluster_routes();
Routes slurm_unserved_routes();
Routes openapi_routes();

}  // namespace allot::web
