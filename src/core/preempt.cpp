// Suspends, warns, requeues or cancels the jobs that the scheduler has chosen to make way.

#include <csignal>

#include "core/alarms.h"
#include "core/components.h"
#include "core/lifecycle.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "core/watch.h"

namespace allot::core {
namespace {

sched::Terms terms_of(const State& state, const Job& job) {
  return state.scheduler->timeline().find(job.key())->terms;
}

pb::Preemption preemption_by(const State& state, const Job& job) {
  pb::Preemption preemption;
  preemption.set_by_job(job.array == nullptr
                            ? model::job_label(job.record())
                            : fmt::format("{}_{}", job.record().array_id(), job.tasks.first()));
  preemption.set_by_uid(raw(job.owner()));
  preemption.set_time_ms(to_ms(state.now));
  return preemption;
}

void make_way(State& state, Job& victim, pb::Preemption preemption) {
  const sched::Terms terms = terms_of(state, victim);
  const bool is_paused = terms.mode == pb::PREEMPT_SUSPEND;
  const bool has_grace = !is_paused && terms.grace.count() > 0 && victim.record().state() == pb::RUNNING;
  if (is_paused) preemption.set_is_paused(true);
  if (has_grace) preemption.set_grace_until_ms(to_ms(state.now + terms.grace));
  state.notice(log::Level::info, "job {} is preempted by job {}", model::job_label(victim.record()),
               preemption.by_job());
  edit(state, victim, [&](pb::JobRecord& record) { *record.mutable_preemption() = std::move(preemption); });
  if (is_paused) return set_suspension(state, victim, true);

  const bool has_been_warned =
      state.settings().preemption.send_user_signal && send_warning_now(state, victim);
  if (!has_grace) return stop_preempted(state, victim);
  if (has_been_warned) return;
  for (const int signal : {SIGCONT, SIGTERM}) send_signal(state, victim, signal, pb::JobAction::STEPS);
}

}  // namespace

void preempt(State& state, const sched::Preempt& decision) {
  Job& preemptor = *state.find_job(decision.by);
  if (preemptor.array != nullptr && preemptor.array->is_full()) return retrack(state, preemptor);
  const pb::Preemption preemption = preemption_by(state, preemptor);
  for (const JobKey key : decision.victims) {
    // One component of a heterogeneous job takes the others with it.
    if (Job& victim = *state.find_job(key); victim.is_underway()) make_way(state, victim, preemption);
  }
}

bool is_requeued_when_preempted(const State& state, const Job& job) {
  return terms_of(state, job).mode == pb::PREEMPT_REQUEUE && job.request().requeue();
}

void stop_preempted(State& state, Job& job) {
  stop_job(state, job, {.state = pb::PREEMPTED, .requeue = is_requeued_when_preempted(state, job)});
}

void set_suspension(State& state, Job& job, bool suspend) {
  edit(state, job, [&](pb::JobRecord& record) {
    close_suspension(record, state.now);
    record.set_suspend_changed_ms(to_ms(state.now));
    record.set_state(suspend ? pb::SUSPENDED : pb::RUNNING);
    if (suspend) return;
    if (record.has_preemption()) record.mutable_preemption()->clear_is_paused();
    sched::reseat(*record.mutable_allocation(), state.scheduler->inventory(), state.scheduler->usage());
  });
  pb::Control control;
  control.set_verb(suspend ? pb::Control::SUSPEND : pb::Control::RESUME);
  if (job.has_open_script()) send_control(state, job.batch_node(), batch_step_of(job), control.verb());
  if (!suspend) state.follow_ups.freed_by_steps.insert(leader_of(state, job).key());
  if (!job.work) return;
  review_steps_by(state, job, state.now);
  for (const auto& [number, step] : job.work->steps) control_step(state, job, step, control);
}

}  // namespace allot::core
