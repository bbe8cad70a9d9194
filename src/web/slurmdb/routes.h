#pragma once

#include "web/route.h"

// Slurm's /slurmdb/v0.0.44. See docs/rest.md.
namespace allot::web::slurmdb {

Routes history_routes();
Routes listing_routes();
Routes change_routes();

}  // namespace allot::web::slurmdb
