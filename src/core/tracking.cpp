#include "core/tracking.h"

#include "core/accrual.h"
#include "core/alarms.h"
#include "core/arrays.h"
#include "core/charging.h"
#include "core/components.h"
#include "core/dependencies.h"
#include "core/fencing.h"
#include "core/holding.h"
#include "core/lifecycle.h"
#include "core/limits.h"
#include "core/parties.h"
#include "core/reserved_jobs.h"
#include "core/shapes.h"
#include "core/steps.h"
#include "core/waits.h"
#include "model/make_reason.h"

namespace allot::core {
namespace {

using model::make_reason;

std::optional<pb::Reason> hold_reason(const Job& job) {
  switch (job.record().hold()) {
    case pb::HOLD_USER: return make_reason(pb::Reason::HELD_BY_USER);
    case pb::HOLD_ADMIN: return make_reason(pb::Reason::HELD_BY_ADMIN);
    case pb::HOLD_REQUEUED: return make_reason(pb::Reason::HELD_AFTER_REQUEUE);
    case pb::HOLD_PROLOG_FAILED:
      return make_reason(pb::Reason::HELD_AFTER_PROLOG, job.record().reason().subject());
    case pb::HOLD_RESERVATION_GONE:
      return make_reason(pb::Reason::RESERVATION_DELETED, job.record().reason().subject());
    case pb::NOT_HELD: break;
  }
  return std::nullopt;
}

// What keeps a waiting job from being eligible at any time yet known.
std::optional<pb::Reason> ineligibility(const Job& job) {
  if (auto held = hold_reason(job)) return held;
  switch (overall_status(job.record().dependencies())) {
    case pb::DependencyTerm::UNFULFILLED: return make_reason(pb::Reason::DEPENDENCY);
    case pb::DependencyTerm::FAILED: return make_reason(pb::Reason::DEPENDENCY_NEVER_SATISFIED);
    case pb::DependencyTerm::FULFILLED: break;
  }
  return std::nullopt;
}

std::optional<pb::Reason> blocker(State& state, const Job& job) {
  if (auto reason = own_blocker(state, job)) return reason;
  const Job* awaited = job.record().has_het_id() ? awaited_component(state, job) : nullptr;
  if (awaited == nullptr) return std::nullopt;
  return make_reason(pb::Reason::HET_JOB, model::job_label(awaited->record()));
}

// The component in the queue stays there, though priorities may since have put another behind it. A limit
// that holds it back holds them all.
std::optional<pb::Reason> present_blocker(State& state, const Job& job) {
  if (auto reason = own_blocker(state, job)) return reason;
  if (!job.record().has_het_id() || job.entries.queued) return std::nullopt;
  for (const Job* component : components_of(state, job)) {
    const auto& queued = component->entries.queued;
    if (!queued) continue;
    pb::Reason reason = make_reason(pb::Reason::HET_JOB, model::job_label(component->record()));
    if (const pb::Reason theirs = state.scheduler->why_waiting(*queued); theirs.has_limit())
      *reason.mutable_limit() = theirs.limit();
    return reason;
  }
  return blocker(state, job);
}

std::uint32_t tasks_that_could_run(const Job& job) {
  const std::uint32_t throttle = job.array == nullptr ? 0 : job.array->record.throttle();
  return throttle == 0 ? job.task_count() : std::min(job.task_count(), throttle - job.array->holding);
}

void track_waiting(State& state, Job& job) {
  state.waiting_jobs.insert(state.waiting_jobs.end(), job.key());
  const auto ineligible = ineligibility(job);
  account_for_gap(state, job, ineligible);
  job.entries.since = state.now;
  if (ineligible) {
    job.mutable_record().clear_eligible_ms();
  } else if (!job.record().has_eligible_ms()) {
    job.mutable_record().set_eligible_ms(std::max(to_ms(state.now), job.request().begin_ms()));
  }
  enter_accrual(state, job);
  watch_dependencies(state, job);
  if (const auto reason = blocker(state, job)) {
    job.entries.blocked_by = reason->code();
    if (reason->code() == pb::Reason::ARRAY_TASK_LIMIT) job.array->throttled.insert(job.key());
    return;
  }
  job.entries.queued = std::make_unique<sched::Candidate>(
      job.record().has_het_id() ? candidate_with_companions(state, job) : candidate_for(state, job));
  job.entries.queued->tasks = tasks_that_could_run(job);
  state.scheduler->enqueue(*job.entries.queued);
  plan_waits_round(state);
}

void untrack_waiting(State& state, Job& job) {
  state.waiting_jobs.erase(job.key());
  unwatch_dependencies(state, job);
  if (job.array != nullptr) job.array->throttled.erase(job.key());
  add_waits(job.mutable_record(), recent_waits(state, job));
  job.mutable_record().set_waits_until_ms(to_ms(state.now));
  const std::unique_ptr<sched::Candidate>& queued = job.entries.queued;
  if (!queued) return;
  if (state.settings().priority.increase_only)
    job.earned = std::make_unique<Job::Earned>(
        Job::Earned{queued->credentials.party, state.scheduler->earned_by(*queued)});
  state.scheduler->dequeue(*queued);
}

void count_in_group(State& state, const Job& job, bool entering) {
  const auto group = state.name_groups.try_emplace({job.owner(), job.request().name()}).first;
  auto& [waiting, holding] = group->second;
  const std::pair place(job.record().rank(), job.key());
  if (job.entries.phase == Phase::holding) {
    holding = entering ? holding + 1 : holding - 1;
  } else if (entering) {
    waiting.insert(place);
  } else {
    waiting.erase(place);
  }
  if (waiting.empty() && holding == 0) state.name_groups.erase(group);
}

}  // namespace

void track(State& state, Job& job) {
  ALLOT_ASSERT(job.entries.phase == Phase::none);
  const Phase phase = job.entries.phase = job.phase();
  job.entries.has_succeeded = phase == Phase::ended && job.record().state() == pb::COMPLETED;
  if (job.array != nullptr) enter_array(state, job);
  if (phase != Phase::waiting && job.record().has_waits_until_ms())
    job.mutable_record().clear_waits_until_ms();
  charge(state, job);
  if (!job.record().unfenced_nodes().empty()) enter_unfenced(state, job);
  if (phase == Phase::ended) {
    job.entries.since = from_ms(job.record().end_ms());
    state.ended_jobs.emplace_hint(state.ended_jobs.end(), job.entries.since, job.key());
    return;
  }
  state.unfinished_tasks += job.task_count();
  if (phase == Phase::holding) ++state.tally.running;
  count_in_group(state, job, true);
  enter_reservations(state, job);
  enter_party(state, job);
  enter_limits(state, job);
  if (phase == Phase::waiting) track_waiting(state, job);
  if (phase == Phase::holding) track_holding(state, job);
  set_alarm(state, job);
}

void untrack(State& state, Job& job) {
  const Phase phase = job.entries.phase;
  ALLOT_ASSERT(phase == Phase::ended || phase == job.phase());
  if (job.array != nullptr) leave_array(job);
  if (job.entries.is_unfenced) leave_unfenced(state, job);
  if (phase == Phase::ended) {
    state.ended_jobs.erase({job.entries.since, job.key()});
  } else {
    state.unfinished_tasks -= job.task_count();
    if (phase == Phase::holding) --state.tally.running;
    note_charge(state, job);
    count_in_group(state, job, false);
    leave_reservations(state, job);
    leave_limits(state, job);
    leave_party(state, job);
    if (phase == Phase::waiting) untrack_waiting(state, job);
    if (phase == Phase::holding) untrack_holding(state, job);
    state.job_alarms.erase({job.entries.alarm, job.key()});
  }
  job.entries = {};
}

void retrack(State& state, Job& job) {
  untrack(state, job);
  track(state, job);
}

void reconsider(State& state, Job& job) {
  retrack(state, job);
  if (job.record().has_het_id()) state.follow_ups.components.emplace(JobId{job.record().het_id()}, job.key());
}

Job& add_job(State& state, pb::JobRecord record, Submission& submission, TaskSet tasks) {
  record.set_key(state.new_key());
  auto owned = std::make_unique<Job>(state.job_desk, std::move(record));
  Job& job = *owned;
  if (job.record().has_array_id()) {
    job.array = &state.arrays.at(JobId{job.record().array_id()});
    assign_tasks(job, std::move(tasks));
  }
  attach(state, job, submission);
  state.job_keys.emplace_hint(state.job_keys.end(), job.id(), job.key());
  state.jobs.emplace_hint(state.jobs.end(), job.key(), std::move(owned));
  track(state, job);
  state.save(job);
  return job;
}

void purge(State& state, Job& job) {
  const JobKey key = job.key();
  if (job.is_dirty()) state.journal.put(pb::Change::PAST_ATTEMPT, raw(key), job.encoded_record());
  state.journal.erase(pb::Change::JOB, raw(key));
  const bool has_succeeded = job.entries.has_succeeded;
  untrack(state, job);
  if (job.array != nullptr) note_purged_task(state, job, has_succeeded);
  state.owned_jobs[job.owner()].erase(key);
  detach(state, job);
  state.job_keys.erase(job.id());
  state.last_found = nullptr;
  state.jobs.erase(key);
}

std::optional<pb::Reason> own_blocker(State& state, const Job& job) {
  if (auto reason = ineligibility(job)) return reason;
  if (auto reason = fence_reason(state, job)) return reason;
  if (from_ms(job.request().begin_ms()) > state.now) return make_reason(pb::Reason::BEGIN_TIME);
  if (job.array != nullptr && job.array->is_full()) return make_reason(pb::Reason::ARRAY_TASK_LIMIT);
  if (shapes_of(state, *job.submission).empty()) {
    return make_reason(pb::Reason::PARTITION_CONFIG,
                       fmt::format("partition {} no longer exists", job.request().partitions()));
  }
  return std::nullopt;
}

pb::Reason current_reason(State& state, const Job& job) {
  if (job.record().completing()) return cleaning_reason(state, job);
  if (job.is_underway() && !job.is_at_work()) return prolog_reason(job);
  if (job.is_underway()) return hold_reason(job).value_or(job.record().reason());
  if (job.phase() != Phase::waiting) return job.record().reason();
  if (auto reason = present_blocker(state, job)) return *reason;
  if (const auto& queued = job.entries.queued;
      queued && !queued->companions.empty() && state.scheduler->would_start(*queued))
    return make_reason(pb::Reason::HET_JOB,
                       model::job_label(state.find_job(queued->companions[0].job)->record()));
  return job.entries.queued ? state.scheduler->why_waiting(*job.entries.queued) : pb::Reason{};
}

}  // namespace allot::core
