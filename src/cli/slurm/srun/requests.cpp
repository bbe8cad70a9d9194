// What a settled order asks of the controller.

#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/hostlist.h"
#include "base/time.h"
#include "cli/slurm/job_options/dialect.h"
#include "cli/slurm/job_options/setters.h"
#include "cli/slurm/srun/order.h"

namespace allot::cli::srun {
namespace {

// A job for an arbitrary distribution has room on each node for as many tasks as the busiest gets.
Result<> make_room_for_arbitrary(pb::Resources& wanted) {
  ALLOT_ASSIGN(const std::vector<std::string> names, expand_hostlist(wanted.required_nodes()));
  std::map<std::string_view, std::uint32_t> tasks;
  std::uint32_t most = 0;
  for (const std::string& name : names) most = std::max(most, ++tasks[name]);
  wanted.set_required_nodes(fold_sorted_hostlist(names));
  wanted.set_min_nodes(static_cast<std::uint32_t>(tasks.size()));
  wanted.set_max_nodes(wanted.min_nodes());
  const std::uint64_t cpus = std::uint64_t{most} * std::max(wanted.cpus_per_task(), 1U);
  if (!wanted.overcommit())
    wanted.set_min_cpus_per_node(
        static_cast<std::uint32_t>(std::clamp<std::uint64_t>(cpus, wanted.min_cpus_per_node(), UINT32_MAX)));
  return {};
}

// A job that srun has made already has the shape asked for, and its step follows from it.
pb::Resources resources_in_own_job(const Part& part) {
  const pb::Resources& wanted = part.options.request.resources();
  pb::Resources kept;
  if (wanted.has_tasks()) {
    kept.set_tasks(wanted.tasks());
    if (wanted.has_min_nodes()) kept.set_min_nodes(wanted.min_nodes());
    if (wanted.has_tasks_per_node()) kept.set_tasks_per_node(wanted.tasks_per_node());
  }
  if (wanted.has_cpus_per_task()) kept.set_cpus_per_task(wanted.cpus_per_task());
  if (wanted.has_cpus_per_gpu()) kept.set_cpus_per_gpu(wanted.cpus_per_gpu());
  if (wanted.has_overcommit()) kept.set_overcommit(wanted.overcommit());
  if (wanted.has_gpus_per_task()) kept.set_gpus_per_task(wanted.gpus_per_task());
  if (part.options.step.request.distribution() == pb::StepRequest::ARBITRARY)
    kept.set_required_nodes(wanted.required_nodes());
  return kept;
}

bool has_shape(const pb::Resources& wanted) {
  return wanted.has_tasks() || wanted.has_tasks_per_node() || wanted.has_tasks_per_gpu() ||
         wanted.has_min_nodes() || wanted.has_required_nodes();
}

}  // namespace

Result<pb::Submit> job_request(const Order& order) {
  pb::Submit submit;
  for (const Part& part : order.parts) {
    job_options::JobOptions job{.request = part.options.request, .clusters = part.options.clusters};
    if (part.options.step.request.distribution() == pb::StepRequest::ARBITRARY)
      ALLOT_TRY(make_room_for_arbitrary(job_options::resources(job)));
    ALLOT_TRY(add_component(submit, job));
  }
  return submit;
}

pb::CreateStep step_request(const Order& order, std::uint32_t job_id) {
  pb::CreateStep request;
  request.set_job_id(job_id);
  for (const Part& part : order.parts) {
    const pb::JobRequest& job = part.options.request;
    pb::StepRequest& step = *request.add_parts() = part.options.step.request;
    pb::Resources& wanted = *step.mutable_resources() =
        order.job_id ? job.resources() : resources_in_own_job(part);
    wanted.clear_exclusive();
    // Any count of nodes gives a task to each, where none would give the job's own tasks.
    if (order.job_id && step.kind() == pb::StepRequest::TASKS && !has_shape(wanted)) wanted.set_min_nodes(1);
    if (wanted.has_gres() && wanted.gres().empty()) wanted.set_gres("none");
    if (!step.has_exact() && (wanted.has_cpus_per_task() || wanted.has_cpus_per_gpu())) step.set_exact(true);
    if (part.names_component) step.set_component(part.component);
    step.set_name(job.name());
    if (part.options.step.relative) step.set_relative(*part.options.step.relative);
    if (order.job_id && job.has_time_limit_minutes() && job.time_limit_minutes() != kUnlimited)
      step.set_time_limit_minutes(job.time_limit_minutes());
    if (job.has_survive_node_failure()) step.set_survive_node_failure(job.survive_node_failure());
    step.set_submit_line(job.invocation().submit_line());
    step.set_submit_host(job.invocation().submit_host());
    step.set_submit_pid(static_cast<std::uint32_t>(getpid()));
  }
  return request;
}

}  // namespace allot::cli::srun
