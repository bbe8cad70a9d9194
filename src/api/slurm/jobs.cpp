#include "api/slurm/jobs.h"

#include "api/reply.h"
#include "api/slurm/common.h"
#include "api/slurm/job_parts.h"

namespace allot::api::slurm {
namespace {

using cli::view::JobView;
using Job = const JobView&;

constexpr Field<JobView> kStateFields[] = {
    {"array_job_id", kLimit, "Its array, or 0", [](Job j, Out out) { out(j.record().array_id()); }},
    {"array_task_id", kLimit, "Its index, if it is one task", [](Job j, Out out) { out(j.task()); }},
    {"array_task_string", kText, "The indexes, if it is several tasks",
     [](Job j, Out out) { out(j.task() ? "" : j.task_label()); }},
    {"het_job_id", kLimit, "Its first component, or 0", [](Job j, Out out) { out(j.record().het_id()); }},
    {"het_job_offset", kLimit, "Its place among them", [](Job j, Out out) { out(j.record().component()); }},
    {"job_id", kInteger, "Its id", [](Job j, Out out) { out(j.id()); }},
    {"job_state", kJobStates, "A state, and then any flags", write_job_state},
    {"state_reason", kText, "Why it waits, or why it ended", [](Job j, Out out) { out(j.reason()); }},
};
constexpr Shape<JobView> kJobState{"job_state_info", kStateFields};

constexpr Field<JobView> kStepFields[] = {
    {"id", kText, "The job's id and the step's",
     [](Job j, Out out) { out(fmt::format("{}{}", j.id(), j.step().suffix())); }},
    {"array/job_id", kInteger, "Its job's array, or 0", [](Job j, Out out) { out(j.record().array_id()); }},
    {"array/task_id", kInteger, "Absent outside an array", [](Job j, Out out) { out(j.task()); }},
    {"cluster", kText, "The cluster's name", [](Job j, Out out) { out(j.context().cluster); }},
    {"name", kText, "Its name", [](Job j, Out out) { out(j.step().name()); }},
    {"nodes", kText, "A host list", [](Job j, Out out) { out(j.step().node_list()); }},
    {"number_cpus", kLimit, "CPUs that it may use", [](Job j, Out out) { out(j.step().cpus()); }},
    {"number_tasks", kLimit, "Its tasks", [](Job j, Out out) { out(j.step().tasks()); }},
    {"partition", kText, "Its job's", [](Job j, Out out) { out(j.partition()); }},
    {"srun/host", kText, "Where srun runs", [](Job j, Out out) { out(j.step().request().submit_host()); }},
    {"srun/pid", kInteger, "Absent without an srun",
     [](Job j, Out out) { out.unless_zero(j.step().request().submit_pid()); }},
    {"start_time", kLimit, "When it started",
     [](Job j, Out out) { out(from_ms(j.step().record().start_ms())); }},
    {"state", kJobStates, "Its state", [](Job j, Out out) { out(model::state_name(j.step().state())); }},
    {"submit_line", kText, "For its owner and administrators",
     [](Job j, Out out) { out(j.step().request().submit_line()); }},
    {"task/distribution", kText, "How its tasks are laid out",
     [](Job j, Out out) { out(j.step().layout()); }},
    {"time_limit", kLimit, "In minutes", [](Job j, Out out) { out.minutes(j.step().time_limit()); }},
    {"time_running", kLimit, "In seconds",
     [](Job j, Out out) { out(j.step().run_time(j.context().now).count()); }},
    {"tres/allocation", kText, "All that it holds",
     [](Job j, Out out) { out(cli::view::tres_text(j.step().tres(), j.context().tracked_tres)); }},
    {"tres/per/cpu", kText, "CPUs for each GPU", [](Job j, Out out) { out(j.cpus_per_tres()); }},
    {"tres/per/memory", kText, "MiB for each GPU", [](Job j, Out out) { out(j.memory_per_tres()); }},
    {"tres/per/step", kText, "GPUs in all", [](Job j, Out out) { out(j.tres_per_job()); }},
    {"tres/per/node", kText, "Generic resources on each node",
     [](Job j, Out out) { out(j.tres_per_node()); }},
    {"tres/per/socket", kText, "GPUs for each socket", [](Job j, Out out) { out(j.tres_per_socket()); }},
    {"tres/per/task", kText, "Resources for each task", [](Job j, Out out) { out(j.tres_per_task()); }},
    {"user_id", kInteger, "Its owner", [](Job j, Out out) { out(j.submission().uid()); }},
    {"user_name", kText, "Its owner's name", [](Job j, Out out) { out(j.submission().user()); }},
    {"container", kText, kLacking, blank},
    {"container_id", kText, kLacking, blank},
    {"network", kText, kLacking, blank},
    {"resv_ports", kText, kLacking, blank},
};
constexpr Shape<JobView> kStepInfo{"step_info", kStepFields};

// `extras` says what the shape needs of each job. No page is asked for until the last has been written.
Result<> write_pages(const Jobs& jobs, const pb::JobQuery& extras, const Shape<JobView>& shape, Out out) {
  pb::Request request;
  pb::JobQuery& query = *request.mutable_job_query();
  query = jobs.query;
  query.MergeFrom(extras);
  Items items = out.list();
  bool exists = false;
  for (bool more = true; more && !out.has_failed();) {
    ALLOT_ASSIGN(pb::Reply reply, jobs.controller.call(request));
    more = reply.job_page().has_cursor();
    query.set_cursor(reply.job_page().cursor());
    cli::view::JobList page;
    page.context().task_list_bytes = 0;
    ALLOT_TRY(page.add_page(std::move(reply), query.filter()));
    exists |= page.any_selected();
    for (Job job : query.with_steps() ? page.steps(jobs.steps) : page.jobs()) {
      if (!jobs.keeps || jobs.keeps(job)) items.next()(shape, job);
    }
  }
  if (jobs.must_exist && !exists) return fail(Fault::invalid_job_id);
  return {};
}

void write_jobs(const Jobs& jobs, Out out) {
  pb::JobQuery extras;
  extras.set_with_invocation(true);
  extras.set_with_expected_start(true);
  out.check(write_pages(jobs, extras, kJobInfo, out));
}

void write_states(const Jobs& jobs, Out out) {
  pb::JobQuery extras;
  extras.set_brief(true);
  out.check(write_pages(jobs, extras, kJobState, out));
}

void write_steps(const Jobs& jobs, Out out) {
  pb::JobQuery extras;
  extras.set_with_steps(true);
  out.check(write_pages(jobs, extras, kStepInfo, out));
}

constexpr Schema kJobInfos = list_of(kJobInfo);
constexpr Schema kJobStateInfos = list_of(kJobState);
constexpr Schema kStepInfos = list_of(kStepInfo);

constexpr Field<Jobs> kLastBackfill{"last_backfill", kLimit, "Now: the plan is always current",
                                    kLastUpdate<Jobs>.write};

constexpr Field<Jobs> kJobsFields[] = {
    {"jobs", kJobInfos, "An array's waiting tasks may be one entry", write_jobs},
    kLastBackfill,
    kLastUpdate<Jobs>,
};
constexpr Field<Jobs> kJobStatesFields[] = {
    {"jobs", kJobStateInfos, "An array's waiting tasks may be one entry", write_states},
    kLastBackfill,
    kLastUpdate<Jobs>,
};
constexpr Field<Jobs> kStepsFields[] = {
    {"steps", kStepInfos, "Those that are running", write_steps},
    kLastUpdate<Jobs>,
};

}  // namespace

constinit const Shape<Jobs> kJobsReply = reply("openapi_job_info_resp", kJobsFields);
constinit const Shape<Jobs> kJobStatesReply = reply("openapi_job_state_resp", kJobStatesFields);
constinit const Shape<Jobs> kStepsReply = reply("openapi_step_info_msg", kStepsFields);

}  // namespace allot::api::slurm
