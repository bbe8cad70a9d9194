// Routes of Slurm's that stand for what Allot does not do. Each says so, where it would otherwise be unknown.

#include "web/slurm/routes.h"

namespace allot::web {
namespace {

Result<> refuse_allocation(Exchange& /*exchange*/) {
  return fail(Fault::not_supported, "an allocation without a script is made by salloc, which holds it");
}

Result<> refuse_dynamic_node(Exchange& /*exchange*/) {
  return fail(Fault::not_supported, "nodes are added and removed in slurm.conf, and then by reconfigure");
}

Result<> refuse_layout(Exchange& /*exchange*/) {
  return fail(Fault::not_supported, "a job's share of each node is in its job_resources and gres_detail");
}

Result<> refuse_hostlist(Exchange& /*exchange*/) {
  return fail(Fault::not_supported, "`scontrol show hostnames` and `hostlist` expand and fold host lists");
}

constexpr Route kUnservedRoutes[] = {
    {"POST", "/slurm/v0.0.44/job/allocate", refuse_allocation},
    {"POST", "/slurm/v0.0.44/new/node/", refuse_dynamic_node},
    {"DELETE", "/slurm/v0.0.44/node/{node_name}", refuse_dynamic_node},
    {"GET", "/slurm/v0.0.44/resources/{job_id}", refuse_layout},
    {"POST", "/util/v0.0.44/hostnames", refuse_hostlist},
    {"POST", "/util/v0.0.44/hostlist", refuse_hostlist},
};

}  // namespace

Routes slurm_unserved_routes() { return kUnservedRoutes; }

}  // namespace allot::web
