// Accepts a batch job or an array, or with test_only says when and where it would start.

#include "base/limits.h"
#include "base/text.h"
#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/operations.h"
#include "core/reserved_jobs.h"
#include "core/shapes.h"
#include "core/tracking.h"
#include "core/vetting.h"

namespace allot::core {
namespace {

// Slurm takes a job with no limit to run for a year.
constexpr std::chrono::days kUnlimitedRun{365};

Result<> check_submitter(const State& state, const Actor& actor, const pb::Submit& submit) {
  ALLOT_TRY(actor.require(Operation::submit, Ownership::own));
  if (actor.caller.user.empty())
    return fail(Fault::invalid_user, "uid {} is unknown to the controller", raw(actor.caller.uid));
  if (submit.request().nice() < 0 && !actor.may(Operation::overrule_job))
    return fail("Invalid --nice value: only an administrator may make it negative");
  if (submit.request().priority() > 0 || submit.request().has_admin_comment()) {
    ALLOT_TRY(actor.require(Operation::overrule_job));
  }
  const std::string& cluster = state.settings().cluster_name;
  const auto is_ours = [&](const std::string& name) {
    return name == "all" || equals_any_case(name, cluster);
  };
  if (!submit.clusters().empty() && std::ranges::none_of(submit.clusters(), is_ours)) {
    return fail(Fault::invalid_cluster, "only '{}' can be reached", cluster);
  }
  return {};
}

Result<> check_contents(const State& state, const pb::Submit& submit) {
  if (const std::size_t most = state.settings().max_script_bytes; submit.script().size() > most) {
    return fail(Fault::too_large, "the script has {} bytes, and the limit (max_script_size) is {}",
                submit.script().size(), most);
  }
  if (submit.environment().size() > limits::kEnvironmentBytes) {
    return fail(Fault::too_large, "the environment has {} bytes, and the limit is {}",
                submit.environment().size(), limits::kEnvironmentBytes);
  }
  if (submit.script().empty() && !submit.test_only()) return fail("Job script not specified");
  if (!submit.request().invocation().work_dir().starts_with('/'))
    return fail("The working directory must be an absolute path");
  return check_form(submit.request());
}

Result<> check_room(const State& state, std::uint32_t tasks) {
  const model::Settings& settings = state.settings();
  if (state.unfinished_tasks + tasks > settings.max_job_count) {
    return fail(Fault::queue_full, "{} jobs are unfinished and {} more would pass MaxJobCount, {}",
                state.unfinished_tasks, tasks, settings.max_job_count);
  }
  const std::uint64_t ids =
      std::uint64_t{settings.max_job_id} + 1 - std::min(settings.first_job_id, settings.max_job_id);
  if (state.ended_jobs.size() + state.arrays.size() + state.unfinished_tasks + tasks > ids) {
    return fail(Fault::queue_full, "every id from FirstJobId to MaxJobId is in use");
  }
  return {};
}

pb::Submission describe(pb::Submission record, pb::JobRequest request, const Vetted& vetted) {
  *record.mutable_request() = std::move(request);
  *record.mutable_sizing() = vetted.shapes[0]->sizing();
  return record;
}

// When and where it would start, behind the jobs that would be ahead of it.
Result<pb::Submitted> foresee(State& state, const pb::Submission& submission) {
  const pb::JobRequest& request = submission.request();
  const sched::Candidate candidate{{.rank = state.counters.submissions() + 1,
                                    .set_priority = request.priority(),
                                    .nice = request.nice(),
                                    .aging_since = state.now},
                                   shapes_for(state, submission)};
  const auto soonest = state.scheduler->expected_start(candidate);
  if (!soonest) {
    if (const auto& obstacle = candidate.shapes[0]->obstacle) return Failed(obstacle->refusal);
    return fail(Fault::node_config_unavailable, "the nodes that it needs are down, drained or reserved");
  }
  const sched::Inventory& inventory = state.scheduler->inventory();
  const Time start = soonest->start == kNever ? state.now + kUnlimitedRun : soonest->start;
  pb::Submitted answer;
  answer.set_partition(soonest->shape->partition().spec.name());
  answer.set_job_id(std::max(state.counters.next_job_id(), state.settings().first_job_id));
  answer.set_start_ms(std::max(to_ms(start), request.begin_ms()));
  answer.set_cpus(model::total_cpus(sched::allocate(soonest->shape->demand(), inventory,
                                                    inventory.nothing_used(), soonest->placement.parts, {})));
  answer.set_nodes(sched::node_list(soonest->placement, inventory));
  return answer;
}

Submission& record_submission(State& state, const pb::Submit& submit, pb::Submission record) {
  record.set_script_key(intern_content(state, submit.script()));
  record.set_environment_key(intern_content(state, submit.environment()));
  return add_submission(state, std::move(record));
}

void record_array(State& state, std::uint32_t id, const ArraySpec& spec) {
  pb::ArrayRecord record;
  record.set_id(id);
  record.set_tasks(spec.tasks.to_string());
  record.set_throttle(spec.throttle);
  const bool added = add_array(state, record).has_value();
  ALLOT_ASSERT(added);
  state.save(state.arrays.at(JobId{id}));
}

}  // namespace

Result<pb::Submitted> submit(State& state, const Actor& actor, const pb::Submit& submit) {
  ALLOT_TRY(check_submitter(state, actor, submit));
  ALLOT_TRY(check_contents(state, submit));
  pb::JobRequest request = submit.request();
  if (!request.has_requeue()) request.set_requeue(state.settings().job_requeue);
  ArraySpec array;
  if (request.has_array()) {
    ALLOT_ASSIGN(array, parse_array(request.array(), state.settings().max_array_size));
  }
  pb::Submission submitter = submitter_for(actor.caller);
  ALLOT_TRY(vet_reservations(state, submitter, request));
  ALLOT_ASSIGN(const Vetted vetted,
               vet(state, actor, actor.caller.uid, request.hold() && !submit.test_only(), request));
  ALLOT_ASSIGN(pb::Dependencies dependencies, parse_dependencies(state, request.dependency(), nullptr));
  if (submit.test_only()) return foresee(state, describe(std::move(submitter), std::move(request), vetted));
  ALLOT_TRY(check_room(state, std::max(array.tasks.size(), 1U)));

  pb::JobRecord record;
  record.set_id(raw(state.new_job_id()));
  state.counters.set_submissions(state.counters.submissions() + 1);
  record.set_rank(state.counters.submissions());
  record.set_submit_ms(to_ms(state.now));
  record.set_time_limit_minutes(vetted.shapes[0]->time_limit_minutes);
  if (request.hold() || (request.has_priority() && request.priority() == 0)) record.set_hold(pb::HOLD_USER);
  if (overall_status(dependencies) != pb::DependencyTerm::FULFILLED)
    *record.mutable_dependencies() = std::move(dependencies);
  if (request.has_array()) {
    record.set_array_id(record.id());
    record_array(state, record.id(), array);
  }
  Submission& submission =
      record_submission(state, submit, describe(std::move(submitter), std::move(request), vetted));
  const Job& job = add_job(state, std::move(record), submission, std::move(array.tasks));
  if (job.record.has_dependencies()) review_new_dependencies(state, job);

  pb::Submitted answer;
  answer.set_job_id(job.record.id());
  answer.mutable_warnings()->Add(vetted.warnings.begin(), vetted.warnings.end());
  return answer;
}

}  // namespace allot::core
