// Cancels, signals, holds, releases, requeues, suspends or resumes jobs.

#include <csignal>

#include "core/components.h"
#include "core/lifecycle.h"
#include "core/limits.h"
#include "core/operations.h"
#include "core/privacy.h"
#include "core/selection.h"
#include "core/tracking.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostLongCancels = 256;
constexpr std::ptrdiff_t kMostLongCancelsOfAUser = 8;

struct Act {
  State& state;
  const Actor& actor;
  const pb::JobAction& action;
  const Job& job;
  const Isolate& isolate;

  bool may_overrule() const { return actor.may(Operation::overrule_job); }
  bool will_wait() const { return job.phase() == Phase::waiting || job.record().requeue_when_done(); }
};

Result<> cancel(const Act& act, bool at_once) {
  const Job& job = act.job;
  if (job.phase() == Phase::waiting || job.is_underway()) {
    stop_job(act.state, act.isolate(), {.by = act.actor.caller.uid, .at_once = at_once});
    return {};
  }
  if (job.record().requeue_when_done()) {
    edit(act.state, act.isolate(), [&](pb::JobRecord& record) {
      record.set_state(pb::CANCELLED);
      record.set_cancelled_by(raw(act.actor.caller.uid));
      record.clear_requeue_when_done();
    });
  } else if (!at_once || !job.record().completing()) {
    return fail(Fault::job_already_done);
  }
  if (at_once) wind_down(act.state, act.isolate(), at_once);
  return {};
}

Result<> signal_job(const Act& act) {
  const std::uint32_t signal = act.action.signal();
  if (signal >= NSIG) return fail("Invalid signal");
  const bool is_for_shell = act.action.target() == pb::JobAction::BATCH_SHELL && act.job.is_underway();
  if (signal == SIGKILL && !is_for_shell) return cancel(act, true);
  if (act.job.phase() == Phase::waiting) return fail(Fault::job_pending);
  if (!act.job.is_underway()) return fail(Fault::job_already_done);
  if (act.job.has_open_script() && !act.state.node_named(act.job.batch_node()).is_connected) {
    return fail("Job can not be altered now, try again later: node {} is not responding",
                act.job.batch_node());
  }
  send_signal(act.state, act.job, signal, act.action.target());
  return {};
}

void drop_set_priority(State& state, Job& job) {
  if (job.request().priority() == 0) return;
  pb::Submission revision = job.submission->record();
  revision.mutable_request()->clear_priority();
  attach(state, job, add_submission(state, std::move(revision)));
}

Result<> set_hold(const Act& act, pb::Hold hold) {
  if (!act.will_wait() && !act.job.is_underway()) return fail(Fault::job_finished);
  if (act.job.record().hold() == pb::HOLD_ADMIN && !act.may_overrule()) {
    return hold == pb::NOT_HELD ? Result<>(fail(Fault::access_denied, "an administrator holds the job"))
                                : Result<>();
  }
  if (act.job.record().hold() == hold) return {};
  Job& job = act.isolate();
  edit(act.state, job, [&](pb::JobRecord& record) {
    record.set_hold(hold);
    if (hold == pb::NOT_HELD && act.may_overrule()) drop_set_priority(act.state, job);
  });
  return {};
}

Result<> requeue(const Act& act, bool hold) {
  const Job& job = act.job;
  if (act.action.only_incomplete() && !job.is_underway()) return {};
  if (act.will_wait()) return fail(Fault::job_pending);
  if (!job.request().requeue()) return fail(Fault::disabled, "the job may not be requeued");
  if (const Job& leader = leader_of(act.state, job);
      job.record().component() != 0 && job.phase() == Phase::ended && leader.phase() != Phase::waiting &&
      !leader.record().requeue_when_done())
    return fail(Fault::disabled, "a component is requeued only with its whole job");
  if (job.phase() == Phase::ended &&
      act.state.unfinished_tasks + job.task_count() > act.state.settings().max_job_count) {
    return fail(Fault::queue_full, "MaxJobCount is reached");
  }
  if (!job.is_underway()) ALLOT_TRY(check_room_to_return(act.state, job));
  Job& target = act.isolate();
  edit(act.state, target, [&](pb::JobRecord& record) {
    if (hold && record.hold() != pb::HOLD_ADMIN) record.set_hold(pb::HOLD_REQUEUED);
    record.set_requeued_by(raw(act.actor.caller.uid));
    if (record.completing()) record.set_requeue_when_done(true);
  });
  if (target.is_underway()) {
    stop_job(act.state, target, {.state = pb::REQUEUED, .requeue = true});
  } else if (target.phase() == Phase::ended) {
    begin_next_attempt(act.state, target);
  }
  return {};
}

// Its CPUs may have gone to other jobs meanwhile.
Result<> check_room_to_resume(State& state, const Job& job) {
  for (const pb::NodeShare& share : job.record().allocation().shares()) {
    const Node& node = state.node_named(share.node());
    if (!node.index) continue;
    const sched::Amounts& used = state.scheduler->usage().nodes[*node.index].amounts;
    const std::int64_t sharable = node.spec->cpus() - used.cpus;
    if (share.cpus() > sharable ||
        used.shared_cpus + share.cpus() > sharable * job.record().allocation().jobs_per_cpu()) {
      return fail(Fault::disabled, "other jobs have its CPUs on {}; resume it when they have ended",
                  share.node());
    }
  }
  return {};
}

Result<> set_suspended(const Act& act, bool suspend) {
  const Job& job = act.job;
  // By its account alone: a coordinator's own job elsewhere is any user's.
  ALLOT_TRY(
      act.actor.require(Operation::suspend_job, act.actor.ownership_of_account(job.request().account())));
  if (job.phase() == Phase::waiting) return fail(Fault::job_pending);
  if (!job.is_underway()) return fail(Fault::job_already_done);
  if (suspend && job.record().preemption().is_paused())  // It no longer resumes by itself.
    edit(act.state, act.isolate(),
         [](pb::JobRecord& record) { record.mutable_preemption()->clear_is_paused(); });
  if (suspend == (job.record().state() == pb::SUSPENDED))
    return suspend ? Result<>() : fail(Fault::job_not_suspended);
  if (!suspend) ALLOT_TRY(check_room_to_resume(act.state, job));
  set_suspension(act.state, act.isolate(), suspend);
  return {};
}

Result<> perform(const Act& act) {
  const pb::JobAction::Verb verb = act.action.verb();
  const bool is_update =
      verb == pb::JobAction::HOLD || verb == pb::JobAction::USER_HOLD || verb == pb::JobAction::RELEASE;
  const Ownership ownership = ownership_of(act.actor, act.job);
  ALLOT_TRY(is_update ? act.actor.require_to_update(Operation::control_job, ownership)
                      : act.actor.require(Operation::control_job, ownership));
  switch (verb) {
    case pb::JobAction::CANCEL: return cancel(act, false);
    case pb::JobAction::SIGNAL: return signal_job(act);
    case pb::JobAction::HOLD: return set_hold(act, act.may_overrule() ? pb::HOLD_ADMIN : pb::HOLD_USER);
    case pb::JobAction::USER_HOLD: return set_hold(act, pb::HOLD_USER);
    case pb::JobAction::RELEASE: return set_hold(act, pb::NOT_HELD);
    case pb::JobAction::REQUEUE: return requeue(act, false);
    case pb::JobAction::REQUEUE_HOLD: return requeue(act, true);
    case pb::JobAction::SUSPEND: return set_suspended(act, true);
    case pb::JobAction::RESUME: return set_suspended(act, false);
  }
  return fail(Fault::not_supported);
}

}  // namespace

Result<pb::Outcomes> act_on_jobs(State& state, const Actor& actor, const pb::JobAction& action) {
  // A verb from a newer client reads as absent, and must not be taken for the default, CANCEL.
  if (!action.has_verb()) return fail(Fault::not_supported);
  return for_each_selected(
      state, actor, action.filter(),
      [&](const Job& job, const Isolate& isolate) { return perform({state, actor, action, job, isolate}); },
      [&](Job& job, std::uint32_t step) { return act_on_step(state, actor, action, job, step); });
}

Result<bool> begin_long_cancel(State& state, const Actor& actor, const pb::Request& request,
                               WaiterId waiter) {
  const pb::JobAction& action = request.job_action();
  if (!action.has_verb() || action.verb() != pb::JobAction::CANCEL || !actor.may(Operation::view))
    return false;
  std::ptrdiff_t own = 0;
  for (LongCancel& task : state.long_cancels) {
    if (task.caller.uid != actor.caller.uid) continue;
    ++own;
    if (!request.has_key() || task.request.key() != request.key()) continue;
    task.waiter = waiter;  // It is a retry.
    return true;
  }
  if (!selects_many(state, actor, action.filter())) return false;
  if (own == kMostLongCancelsOfAUser || state.long_cancels.size() == kMostLongCancels)
    return fail(Fault::busy, "too many large cancellations are under way");
  state.long_cancels.push_back(
      {waiter, actor.caller, actor.standing, request, {}, state.counters.submissions()});
  return true;
}

void continue_long_cancel(State& state) {
  LongCancel& task = state.long_cancels.front();
  const Actor actor{task.caller, task.standing, &state.registry, &state.cluster()};
  const pb::JobAction& action = task.request.job_action();
  const auto next = for_some_selected(
      state, actor, action.filter(),
      [&](const Job& job, const Isolate& isolate) { return perform({state, actor, action, job, isolate}); },
      task.next, task.last_rank, task.outcomes);
  if (next) {
    task.next = *next;
    state.long_cancels.push_back(std::move(task));
  } else {
    pb::Reply reply;
    *reply.mutable_outcomes() = std::move(task.outcomes);
    if (task.request.has_key() && reply.outcomes().changed() > 0)
      issue_receipt(state, task.caller.uid, task.request.key(), reply);
    state.effects.emplace_back(Answer{task.waiter, std::move(reply)});
  }
  state.long_cancels.pop_front();
}

}  // namespace allot::core
