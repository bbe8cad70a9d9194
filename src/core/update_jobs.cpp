// Changes jobs after submission. The revised request is vetted as a new one would be.

#include "core/update_jobs.h"

#include <algorithm>

#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/filtering.h"
#include "core/job_rights.h"
#include "core/operations.h"
#include "core/parties.h"
#include "core/party_choice.h"
#include "core/privacy.h"
#include "core/reserved_jobs.h"
#include "core/selection.h"
#include "core/shapes.h"
#include "core/tracking.h"
#include "core/vetting.h"

namespace allot::core {
namespace {

using Request = pb::JobRequest;

enum FieldRule : unsigned {
  kAnyTime = 0,
  kWhileWaiting = 1,
  kVetted = 2,  // Bears on where, or whether, the job can run.
};

struct Field {
  bool (Request::*is_set)() const;
  void (Request::*clear)();
  unsigned rules;
};

// A patch that sets any other field is refused.
constexpr Field kFields[] = {
    {&Request::has_name, &Request::clear_name, kAnyTime},
    {&Request::has_comment, &Request::clear_comment, kAnyTime},
    {&Request::has_extra, &Request::clear_extra, kAnyTime},
    {&Request::has_wckey, &Request::clear_wckey, kAnyTime},
    {&Request::has_requeue, &Request::clear_requeue, kAnyTime},
    {&Request::has_mail_events, &Request::clear_mail_events, kAnyTime},
    {&Request::has_mail_user, &Request::clear_mail_user, kAnyTime},
    {&Request::has_nice, &Request::clear_nice, kAnyTime},
    {&Request::has_priority, &Request::clear_priority, kAnyTime},
    {&Request::has_reservation, &Request::clear_reservation, kVetted},
    {&Request::has_admin_comment, &Request::clear_admin_comment, kAnyTime},
    {&Request::has_site_factor, &Request::clear_site_factor, kAnyTime},
    {&Request::has_time_limit_minutes, &Request::clear_time_limit_minutes, kVetted},
    {&Request::has_time_min_minutes, &Request::clear_time_min_minutes, kWhileWaiting | kVetted},
    {&Request::has_partitions, &Request::clear_partitions, kWhileWaiting | kVetted},
    {&Request::has_account, &Request::clear_account, kWhileWaiting | kVetted},
    {&Request::has_qos, &Request::clear_qos, kWhileWaiting | kVetted},
    {&Request::has_resources, &Request::clear_resources, kWhileWaiting | kVetted},
    {&Request::has_switch_wait_seconds, &Request::clear_switch_wait_seconds, kWhileWaiting},
    {&Request::has_invocation, &Request::clear_invocation, kWhileWaiting},
    {&Request::has_begin_ms, &Request::clear_begin_ms, kWhileWaiting},
    {&Request::has_deadline_ms, &Request::clear_deadline_ms, kWhileWaiting},
    {&Request::has_dependency, &Request::clear_dependency, kWhileWaiting},
};

Result<unsigned> rules_for(Request patch) {
  unsigned rules = kAnyTime;
  for (const Field& field : kFields) {
    if ((patch.*field.is_set)()) rules |= field.rules;
    (patch.*field.clear)();
  }
  if (patch.ByteSizeLong() > 0) return fail(Fault::not_supported, "that part of a job cannot be changed");
  return rules;
}

// Only paths may change in how the script is run.
void revise_paths(pb::Invocation& invocation, const pb::Invocation& patch) {
  if (patch.has_work_dir()) invocation.set_work_dir(patch.work_dir());
  if (patch.has_input_pattern()) invocation.set_input_pattern(patch.input_pattern());
  if (patch.has_output_pattern()) invocation.set_output_pattern(patch.output_pattern());
  if (patch.has_error_pattern()) invocation.set_error_pattern(patch.error_pattern());
}

Request revised(Request request, Request patch) {
  revise_paths(*request.mutable_invocation(), patch.invocation());
  patch.clear_invocation();
  const pb::Resources& resources = patch.resources();
  if (resources.has_memory_per_node_mib() || resources.has_memory_per_cpu_mib() ||
      resources.has_memory_per_gpu_mib()) {
    request.mutable_resources()->clear_memory_per_node_mib();
    request.mutable_resources()->clear_memory_per_cpu_mib();
    request.mutable_resources()->clear_memory_per_gpu_mib();
  }
  if (resources.has_min_nodes()) request.mutable_resources()->clear_node_counts();
  if (patch.has_nice()) request.clear_priority();
  if (patch.priority() > 0) request.clear_nice();
  request.MergeFrom(patch);
  if (request.has_time_limit_minutes() && request.time_limit_minutes() == 0)
    request.set_time_limit_minutes(kUnlimited);
  return request;
}

// The patch for one job, with a relative limit or an end time turned into a limit.
Result<Request> patch_for(const State& state, const Job& job, const pb::JobUpdate& update) {
  Request patch = update.patch();
  const std::int64_t current = job.record().time_limit_minutes();
  std::optional<std::int64_t> minutes;
  if (update.has_time_limit_change_minutes()) {
    if (current == kUnlimited)
      return fail(Fault::invalid_time_limit, "the job has no limit to add to or take from");
    minutes = current + std::clamp<std::int64_t>(update.time_limit_change_minutes(), -current, kUnlimited);
  } else if (update.has_end_ms()) {
    if (!job.is_underway()) return fail(Fault::job_not_running, "only a started job has an end time");
    if (update.end_ms() <= to_ms(state.now))
      return fail(Fault::invalid_time_limit, "that end time has passed");
    const Duration run{update.end_ms() - job.record().start_ms() - job.record().suspended_total_ms()};
    minutes = std::chrono::ceil<std::chrono::minutes>(run).count();
  }
  if (minutes && (*minutes <= 0 || *minutes >= kUnlimited)) return fail(Fault::invalid_time_limit);
  if (minutes) patch.set_time_limit_minutes(static_cast<std::uint32_t>(*minutes));
  return patch;
}

// An owner may only give up time or priority.
bool needs_overruling(State& state, const Job& job, const Request& patch, const Request& request) {
  const bool lifts_hold = job.record().hold() == pb::HOLD_ADMIN && patch.priority() > 0;
  const bool drops_set_priority = patch.has_nice() && job.request().priority() > 0;
  return lifts_hold || drops_set_priority || patch.priority() > priority_of(state, job) ||
         (patch.has_nice() && patch.nice() < 0) ||
         (patch.has_time_limit_minutes() && request.time_limit_minutes() > job.record().time_limit_minutes());
}

// A job that is on its way back to the queue takes what a waiting one would, but for its request alone.
bool will_wait(const Job& job) { return job.phase() == Phase::waiting || job.record().requeue_when_done(); }

// What an operator gives a job stands, whatever its limits and its association's list of QOS say. Its owner
// cannot take that along to where other limits hold.
void note_grants(const Actor& actor, const Job& job, const Request& patch, pb::Submission& revision) {
  const bool may_grant = actor.may(Operation::overrule_job);
  if (may_grant && patch.has_time_limit_minutes() &&
      (actor.caller.uid != job.owner() ||
       revision.request().time_limit_minutes() > job.record().time_limit_minutes()))
    revision.set_has_granted_time(true);
  if (!may_grant && (patch.has_qos() || patch.has_account() || patch.has_partitions()))
    revision.clear_has_granted_time();
  if (patch.has_qos() || patch.has_account()) revision.clear_has_granted_qos();
  if (may_grant && !patch.qos().empty()) revision.set_has_granted_qos(true);
}

class Updater {
 public:
  Updater(State& state, const Actor& actor, const pb::JobUpdate& update)
      : state_(state), actor_(actor), update_(update) {}

  Result<> operator()(const Job& job, const Isolate& isolate) {
    ALLOT_TRY(actor_.require_to_update(Operation::control_job, ownership_of(actor_, job)));
    const bool is_waiting = job.phase() == Phase::waiting;
    ALLOT_ASSIGN(const pb::JobUpdate* ruled, ruled_update(actor_.caller, job, update_));
    ALLOT_ASSIGN(const Request patch, patch_for(state_, job, *ruled));
    ALLOT_ASSIGN(const unsigned rules, rules_for(patch));
    if (!will_wait(job) && !job.is_underway()) return fail(Fault::job_finished);
    if ((!will_wait(job) && (rules & kWhileWaiting) != 0) || (!is_waiting && patch.has_dependency()))
      return fail(Fault::job_not_pending);
    if (update_.has_array_throttle() && job.array == nullptr)
      return fail(Fault::invalid_array, "the job is not an array");

    // Only the tasks that are meant count against the submit limits that they come under.
    const bool may_move = patch.has_account() || patch.has_qos() || patch.has_partitions();
    Job* apart = may_move && job.stake.enrolment && job.task_count() > 1 ? &isolate() : nullptr;
    ALLOT_ASSIGN(Revision revision, revise(state_, actor_, apart != nullptr ? *apart : job, patch));
    ALLOT_ASSIGN(const pb::Dependencies dependencies, parse_dependencies(state_, patch.dependency(), &job));

    if (update_.has_array_throttle()) set_throttle(*job.array);
    if (patch.ByteSizeLong() > 0)
      apply(apart != nullptr ? *apart : isolate(), patch, std::move(revision.submission), revision.minutes,
            dependencies);
    return {};
  }

 private:
  void set_throttle(Array& array) {
    if (array.record.throttle() == update_.array_throttle()) return;
    array.record.set_throttle(update_.array_throttle());
    state_.save(array);
    state_.follow_ups.arrays.insert(JobId{array.record.id()});
    for (const JobKey key : std::vector(array.folded.begin(), array.folded.end())) {
      Job& folded = *state_.find_job(key);
      edit(state_, folded, [&](pb::JobRecord&) { assign_tasks(folded, folded.tasks); });
    }
  }

  // Tasks that shared a submission, and are revised alike, go on sharing.
  Submission& submission_for(pb::Submission revision) {
    std::uint64_t& key = revisions_[revision.SerializeAsString()];
    if (const auto known = state_.submissions.find(key); known != state_.submissions.end())
      return *known->second;
    Submission& added = add_submission(state_, std::move(revision));
    key = added.record().key();
    return added;
  }

  void apply(Job& job, const Request& patch, pb::Submission revision, std::uint32_t minutes,
             const pb::Dependencies& dependencies) {
    const std::string old_name = job.request().name();
    edit(state_, job, [&](pb::JobRecord& record) {
      if (party_of(state_, revision) != party_of(state_, job.submission->record()))
        record.clear_accruing_since_ms();
      attach(state_, job, submission_for(std::move(revision)));
      if (minutes > record.time_limit_minutes()) record.clear_alarms_raised();
      record.set_time_limit_minutes(minutes);
      if (patch.has_begin_ms() && job.phase() == Phase::waiting) record.clear_eligible_ms();
      if (patch.has_dependency()) *record.mutable_dependencies() = dependencies;
      if (patch.priority() > 0) record.set_hold(pb::NOT_HELD);
      if (patch.has_reservation() && job.is_underway()) {
        record.set_reservation(job.request().reservation());
        record.clear_reservation_cutoff_ms();
      }
      if (record.hold() == pb::HOLD_RESERVATION_GONE && !patch.reservation().empty()) record.clear_hold();
      if (patch.has_priority() && patch.priority() == 0 && record.hold() != pb::HOLD_ADMIN) {
        record.set_hold(actor_.may(Operation::overrule_job) ? pb::HOLD_ADMIN : pb::HOLD_USER);
      }
    });
    if (patch.has_name()) review_singletons(state_, job.owner(), old_name);
    if (patch.has_name() || patch.has_dependency()) review_new_dependencies(state_, job);
  }

  State& state_;
  const Actor& actor_;
  const pb::JobUpdate& update_;
  std::unordered_map<std::string, std::uint64_t> revisions_;
};

}  // namespace

Result<Revision> revise(State& state, const Actor& actor, const Job& job, const Request& patch) {
  ALLOT_ASSIGN(const unsigned rules, rules_for(patch));
  Revision revision{job.submission->record()};
  Request& request = *revision.submission.mutable_request();
  request = revised(std::move(request), patch);
  ALLOT_TRY(require_for_patch(actor, job, patch));
  ALLOT_TRY(require_to_keep_control(actor, job, request));
  if (needs_overruling(state, job, patch, request)) ALLOT_TRY(actor.require(Operation::overrule_job));
  ALLOT_TRY(check_form(request));
  if (!request.invocation().work_dir().starts_with('/'))
    return fail("The working directory must be an absolute path");
  revision.minutes =
      patch.has_time_limit_minutes() ? request.time_limit_minutes() : job.record().time_limit_minutes();
  note_grants(actor, job, patch, revision.submission);
  if (patch.has_wckey()) ALLOT_TRY(settle_wckey(state, revision.submission));
  if (!will_wait(job) && patch.has_reservation()) ALLOT_TRY(vet_move(state, actor, job, revision.submission));
  if (!will_wait(job) || (rules & kVetted) == 0) return revision;
  const Application application{job.record().hold() != pb::NOT_HELD, job.task_count(),
                                job.stake.enrolment.get()};
  ALLOT_ASSIGN(const Vetted vetted, vet(state, actor, application, revision.submission));
  revision.minutes = vetted.shapes[0]->time_limit_minutes;
  return revision;
}

Result<pb::Outcomes> update_jobs(State& state, const Actor& actor, const pb::JobUpdate& update) {
  Updater updater(state, actor, update);
  return for_each_selected(state, actor, update.filter(), std::ref(updater));
}

}  // namespace allot::core
