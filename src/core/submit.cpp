// Accepts a job, an array or a heterogeneous job, or with test_only says when and where it would start.

#include "base/limits.h"
#include "base/text.h"
#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/job_rights.h"
#include "core/limits.h"
#include "core/operations.h"
#include "core/parties.h"
#include "core/party_choice.h"
#include "core/reserved_jobs.h"
#include "core/shapes.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "core/vetting.h"
#include "model/cluster_choice.h"

namespace allot::core {
namespace {

// Slurm takes a job with no limit to run for a year.
constexpr std::chrono::days kUnlimitedRun{365};

Result<> check_submitter(const State& state, const Actor& actor, const pb::Submit& submit) {
  ALLOT_TRY(actor.require(Operation::submit, Ownership::own));
  if (actor.caller.user.empty())
    return fail(Fault::invalid_user, "uid {} is unknown to the controller", raw(actor.caller.uid));
  ALLOT_TRY(model::unknown_clusters(submit.clusters(), state.settings().cluster_name));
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
  const bool has_script = submit.request().holder() == pb::JobRequest::SCRIPT;
  if (has_script && submit.script().empty() && !submit.test_only()) return fail("Job script not specified");
  if (std::cmp_greater_equal(submit.components_size(), limits::kComponents))
    return fail(Fault::too_large, "a heterogeneous job has at most {} components", limits::kComponents);
  const bool has_array =
      submit.request().has_array() || std::ranges::any_of(submit.components(), &pb::JobRequest::has_array);
  if (has_array && (!has_script || !submit.components().empty()))
    return fail(Fault::invalid_array, "only a batch job of one component can be an array");
  return {};
}

Result<> check_request(const Actor& actor, const pb::JobRequest& request) {
  ALLOT_TRY(require_for_request(actor, request));
  if (!request.invocation().work_dir().starts_with('/'))
    return fail("The working directory must be an absolute path");
  return check_form(request);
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

// When and where it would start, behind the jobs that would be ahead of it.
Result<pb::Submitted> foresee(State& state, const pb::Submission& submission) {
  const pb::JobRequest& request = submission.request();
  const sched::Candidate candidate{{.rank = state.counters.submissions() + 1,
                                    .set_priority = request.priority(),
                                    .nice = request.nice(),
                                    .aging_since = state.now,
                                    .party = party_of(state, submission),
                                    .site_factor = request.site_factor()},
                                   shapes_for(state, submission)};
  const auto soonest = state.scheduler->foreseen_start(candidate);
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
  if (!record.request().invocation().limits().empty()) {
    pb::Launch limits;
    limits.mutable_limits()->Swap(record.mutable_request()->mutable_invocation()->mutable_limits());
    record.set_limits_key(intern_content(state, limits.SerializeAsString()));
  }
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

// A job, or one component of it, that has passed every check.
struct Accepted {
  pb::Submission submission;
  pb::JobRecord record;
  std::vector<std::string> warnings;
};

Result<Accepted> accept(State& state, const Actor& actor, pb::JobRequest asked, std::uint32_t tasks,
                        bool is_test) {
  ALLOT_TRY(check_request(actor, asked));
  pb::Submission submission = submitter_for(actor.caller);
  const pb::JobRequest& request = *submission.mutable_request() = std::move(asked);
  ALLOT_ASSIGN(Vetted vetted, vet(state, actor, {request.hold() && !is_test, tasks}, submission));
  ALLOT_TRY(settle_wckey(state, submission));
  ALLOT_ASSIGN(pb::Dependencies dependencies, parse_dependencies(state, request.dependency(), nullptr));
  pb::JobRecord record;
  record.set_submit_ms(to_ms(state.now));
  record.set_time_limit_minutes(vetted.shapes[0]->time_limit_minutes);
  if (request.hold()) record.set_hold(pb::HOLD_USER);
  if (request.has_priority() && request.priority() == 0)
    record.set_hold(actor.caller.ruling != nullptr ? pb::HOLD_ADMIN : pb::HOLD_USER);
  if (overall_status(dependencies) != pb::DependencyTerm::FULFILLED)
    *record.mutable_dependencies() = std::move(dependencies);
  return Accepted{std::move(submission), std::move(record), std::move(vetted.warnings)};
}

// The components are requeued together or not at all, and only a script can be run again.
Result<std::vector<Accepted>> accept_all(State& state, const Actor& actor, const pb::Submit& submit,
                                         std::uint32_t tasks) {
  const pb::JobRequest& first = submit.request();
  const bool requeue = first.holder() == pb::JobRequest::SCRIPT &&
                       (first.has_requeue() ? first.requeue() : state.settings().job_requeue);
  std::vector<Accepted> all;
  sched::TrialCount earlier(state.quotas.census());
  for (int place = 0; place <= submit.components_size(); ++place) {
    pb::JobRequest request = place == 0 ? first : submit.components(place - 1);
    request.set_requeue(requeue);
    if (place > 0) {
      count_as_waiting(state, all.back().submission, earlier);
      request.set_holder(pb::JobRequest::NOBODY);
      if (request.dependency() == first.dependency()) request.clear_dependency();  // It waits with the first.
    }
    ALLOT_ASSIGN(all.emplace_back(), accept(state, actor, std::move(request), tasks, submit.test_only()));
  }
  return all;
}

// A heterogeneous job starts no sooner than its latest component could alone.
Result<pb::Submitted> foresee_all(State& state, std::span<const Accepted> components) {
  pb::Submitted latest;
  for (const Accepted& component : components) {
    ALLOT_ASSIGN(pb::Submitted answer, foresee(state, component.submission));
    if (answer.start_ms() > latest.start_ms()) latest = std::move(answer);
  }
  return latest;
}

void enter_job(State& state, const pb::Submit& submit, Accepted accepted, TaskSet tasks) {
  state.counters.set_submissions(state.counters.submissions() + 1);
  accepted.record.set_rank(state.counters.submissions());
  Submission& submission = record_submission(state, submit, std::move(accepted.submission));
  Job& job = add_job(state, std::move(accepted.record), submission, std::move(tasks));
  state.tally.submitted += job.task_count();
  if (job.record().has_dependencies()) review_new_dependencies(state, job);
  if (job.request().holder() != pb::JobRequest::CLIENT) return;
  work_of(job).attendance.absent_since = state.now;
  state.follow_ups.works.insert(job.key());
}

}  // namespace

Result<pb::Submitted> submit(State& state, const Actor& actor, const pb::Submit& submit) {
  ALLOT_TRY(check_submitter(state, actor, submit));
  ALLOT_TRY(check_contents(state, submit));
  ArraySpec array;
  if (submit.request().has_array()) {
    ALLOT_ASSIGN(array, parse_array(submit.request().array(), state.settings().max_array_size));
  }
  ALLOT_ASSIGN(std::vector<Accepted> components,
               accept_all(state, actor, submit, std::max(array.tasks.size(), 1U)));
  if (submit.test_only()) return foresee_all(state, components);
  const auto count = static_cast<std::uint32_t>(components.size());
  ALLOT_TRY(check_room(state, std::max(array.tasks.size(), count)));
  const std::optional<JobId> id = state.new_job_ids(count);
  if (!id) return fail(Fault::queue_full, "no {} ids in a row are free", count);

  pb::Submitted answer;
  answer.set_job_id(raw(*id));
  for (std::uint32_t place = 0; place < count; ++place) {
    auto& [submission, record, warnings] = components[place];
    answer.mutable_warnings()->Add(warnings.begin(), warnings.end());
    record.set_id(raw(*id) + place);
    if (count > 1) {
      record.set_het_id(raw(*id));
      record.set_het_size(count);
      record.set_component(place);
    } else if (submit.request().has_array()) {
      record.set_array_id(record.id());
      record_array(state, record.id(), array);
    }
    enter_job(state, submit, std::move(components[place]), std::exchange(array.tasks, {}));
  }
  return answer;
}

}  // namespace allot::core
