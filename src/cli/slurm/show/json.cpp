// `scontrol --json show`.

#include "cli/json/json.h"

#include "api/slurm/cluster.h"
#include "api/slurm/jobs.h"
#include "api/slurm/nodes.h"
#include "api/slurm/partitions.h"
#include "cli/slurm/show/entities.h"
#include "model/selector.h"

namespace allot::cli::show {
namespace {

Result<> print_from_queue(const Query& query, const api::Shape<api::slurm::Jobs>& shape) {
  api::slurm::Jobs jobs{.controller = query.client, .must_exist = query.name.has_value()};
  jobs.query.set_with_hidden(query.style.all || query.name);
  if (query.name) {
    ALLOT_ASSIGN(jobs.steps.emplace_back(), model::parse_selector(*query.name));
    *jobs.query.mutable_filter()->add_jobs() = jobs.steps.back();
  }
  return print_json(query.client, shape, jobs);
}

}  // namespace

Result<> print_jobs_json(const Query& query) { return print_from_queue(query, api::slurm::kJobsReply); }
Result<> print_steps_json(const Query& query) { return print_from_queue(query, api::slurm::kStepsReply); }

Result<> print_nodes_json(const Query& query) {
  return print_json(query.client, api::slurm::kNodesReply, {query.client, query.name, query.style.future});
}

Result<> print_partitions_json(const Query& query) {
  return print_json(query.client, api::slurm::kPartitionsReply, {query.client, query.name, query.style.all});
}

Result<> print_licenses_json(const Query& query) {
  return print_json(query.client, api::slurm::kLicensesReply, {query.client, query.name});
}

Result<> print_reservations_json(const Query& query) {
  return print_json(query.client, api::slurm::kReservationsReply, {query.client, query.name});
}

}  // namespace allot::cli::show
