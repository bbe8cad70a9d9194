#include <csignal>

#include "base/signals.h"
#include "core/arrays.h"
#include "core/charging.h"
#include "core/components.h"
#include "core/lifecycle.h"
#include "core/mail.h"
#include "core/nodes.h"
#include "core/shapes.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "model/make_reason.h"
#include "model/step.h"

namespace allot::core {
namespace {

using model::make_reason;

// So that a script which always asks to be requeued does not spin.
constexpr std::chrono::seconds kRequeueExitDelay{10};

// Likewise for one that calls `scontrol requeue`. Tools that watch such a job also expect to see it wait.
constexpr std::chrono::seconds kOwnRequeueDelay{5};

// So that a victim cannot take back the room before its preemptor has it.
constexpr std::chrono::seconds kPreemptedDelay{2};

void release_waiters(State& state, JobId id) {
  auto waiter = state.waiters.lower_bound({id, WaiterId{}});
  if (waiter == state.waiters.end() || waiter->first != id) return;
  const auto status = final_status(state, id);
  for (; status && waiter != state.waiters.end() && waiter->first == id;
       waiter = state.waiters.erase(waiter)) {
    pb::Reply ended;
    ended.mutable_job_ended()->set_exit_status(*status);
    state.effects.emplace_back(Answer{waiter->second, std::move(ended)});
    state.awaited.erase(waiter->second);
  }
}

void count_end(Tally& tally, const Job& job) {
  const pb::JobState ending = job.record().state();
  const bool is_failure = ending == pb::NODE_FAIL || ending == pb::BOOT_FAIL || ending == pb::DEADLINE ||
                          job.record().reason().code() == pb::Reason::LAUNCH_FAILURE;
  const bool is_cancelled = ending == pb::CANCELLED || ending == pb::PREEMPTED;
  (is_cancelled ? tally.cancelled : is_failure ? tally.failed : tally.completed) += job.task_count();
}

void announce_end(State& state, const Job& job) {
  count_end(state.tally, job);
  state.follow_ups.progressed.push_back(job.key());
  send_mail(state, job, pb::MAIL_END);
  release_waiters(state, job.id());
  if (job.array != nullptr) release_waiters(state, JobId{job.record().array_id()});
}

// How a script that nobody stopped has ended.
void judge(const State& state, pb::JobRecord& record, const pb::StepResult& result) {
  const Time started = from_ms(record.start_ms() + record.clock_shift_ms());
  const Time reported = result.has_ended_ms() ? from_ms(result.ended_ms()) : state.now;
  // It may have ended unheard before it was suspended or resumed, and has been charged as if it had not.
  const Time ended = std::max({started, from_ms(record.suspend_changed_ms()), std::min(reported, state.now)});
  close_suspension(record, ended);
  record.set_end_ms(to_ms(ended));
  record.set_state(pb::FAILED);
  if (result.has_launch_error()) {
    *record.mutable_reason() = make_reason(pb::Reason::LAUNCH_FAILURE, result.launch_error());
  } else if (const int signal = static_cast<int>(result.signal()); signal != 0) {
    *record.mutable_reason() = make_reason(pb::Reason::RAISED_SIGNAL, signal_description(signal), signal);
  } else if (result.exit_code() != 0) {
    *record.mutable_reason() = make_reason(pb::Reason::NON_ZERO_EXIT_CODE);
  } else {
    record.set_state(pb::COMPLETED);
  }
}

// RequeueExit and RequeueExitHold. Returns whether the job was requeued.
bool requeue_for_exit_code(State& state, Job& job) {
  const pb::JobRecord& record = job.record();
  if (record.interrupted() || record.reason().code() != pb::Reason::NON_ZERO_EXIT_CODE) return false;
  if (leader_of(state, job).request().holder() != pb::JobRequest::SCRIPT) return false;
  const auto listed = [&](const auto& codes) {
    return std::ranges::count(codes, record.batch_result().exit_code()) > 0;
  };
  const bool hold = listed(state.settings().requeue_hold_exit_codes);
  if (!hold && !listed(state.settings().requeue_exit_codes)) return false;
  edit(state, job, [&](pb::JobRecord& changed) {
    changed.set_state(pb::REQUEUED);
    if (hold) return changed.set_hold(pb::HOLD_REQUEUED);
    delay_next_attempt(state, job, kRequeueExitDelay);
  });
  begin_next_attempt(state, job);
  return true;
}

// A job that outlives the loss of one of its steps, and succeeds, has not run out of memory.
void judge_memory(const Job& job, pb::JobRecord& record) {
  const bool has_own = record.batch_result().has_out_of_memory();
  const bool has_failed = record.state() == pb::FAILED;
  if (has_own ? !has_failed && record.state() != pb::COMPLETED : !has_failed || !record.has_step_overrun())
    return;
  record.set_state(pb::OUT_OF_MEMORY);
  *record.mutable_reason() = has_own ? overrun_reason(job.batch_node(), record.batch_result().out_of_memory())
                                     : record.step_overrun();
}

void close_attempt(const Job& job, pb::JobRecord& record) {
  judge_memory(job, record);
  record.clear_completing();
  record.clear_completing_since_ms();
  record.clear_released_shares();
  if (record.stage() == pb::JobRecord::CONTROLLER_EPILOG)
    record.clear_stage();  // A prolog's says that nothing ran.
  record.clear_step_overrun();
  record.clear_requeue_when_done();
  record.clear_cpus_lent();
}

std::optional<Duration> pause_after(const pb::JobRecord& attempt, Uid owner) {
  if (attempt.state() == pb::PREEMPTED && attempt.has_preemption()) return kPreemptedDelay;
  const bool is_own_doing = attempt.has_requeued_by() && Uid{attempt.requeued_by()} == owner;
  if (attempt.state() == pb::REQUEUED && is_own_doing && attempt.hold() == pb::NOT_HELD)
    return kOwnRequeueDelay;
  return std::nullopt;
}

void follow_attempt(State& state, Job& job, bool requeue) {
  if (requeue) {
    begin_next_attempt(state, job);
  } else if (!requeue_for_exit_code(state, job)) {
    announce_end(state, job);
  }
}

void begin_completing(const State& state, pb::JobRecord& record, bool requeue) {
  record.set_completing(true);
  record.set_completing_since_ms(to_ms(state.now));
  record.set_requeue_when_done(requeue);
}

void end_other_components(State& state, const Job& leader, const pb::StepResult& result, bool requeue) {
  if (leader.record().state() == pb::PREEMPTED)
    return stop_other_components(state, leader, {.state = pb::PREEMPTED, .requeue = requeue});
  pb::StepResult status;
  status.set_exit_code(result.exit_code());
  status.set_signal(result.signal());
  if (result.has_ended_ms()) status.set_ended_ms(result.ended_ms());
  for (Job* component : components_of(state, leader)) {
    if (component->is_underway()) end_work(state, *component, status);
  }
}

// Whether processes of this attempt may still run on a node that has not been heard from.
bool is_unaccounted_for(State& state, const Job& job, const pb::JobRecord& past) {
  if (job.request().holder() == pb::JobRequest::SCRIPT && !past.has_batch_result())
    return past.has_start_ms();
  const bool had_steps = past.steps_made() > 0 || past.has_het_id();
  return had_steps && past.has_failed_node() && !state.node_named(past.failed_node()).is_connected;
}

// The job carries on, and so do those of its steps that asked to.
void drop_node(State& state, Job& job, Node& node, bool is_gone, const pb::Reason& reason) {
  for (const auto& [number, step] : work_of(job).steps) {
    if (number != model::kExternStep && step.open_shares.contains(node.name()) &&
        !step.record.request().survive_node_failure())
      stop_step(state, job, number, {pb::NODE_FAIL, reason});
  }
  edit(state, job, [&](pb::JobRecord& record) {
    auto& shares = *record.mutable_allocation()->mutable_shares();
    shares.erase(std::ranges::find(shares, node.name(), &pb::NodeShare::node));
    set_billing(state, record);
  });
  const std::vector<pb::StepRef> left = abandon_node(state, job, node.name());
  if (!is_gone) end_strays(state, node, left);
}

}  // namespace

std::string_view terminate_cause(pb::JobState ending) {
  if (ending == pb::TIMEOUT) return "DUE TO TIME LIMIT";
  if (ending == pb::PREEMPTED) return "DUE TO PREEMPTION";
  return ending == pb::NODE_FAIL ? "DUE TO NODE FAILURE" : "";
}

std::string_view terminate_cause(const pb::JobRecord& record) {
  const std::string_view cause = terminate_cause(record.state());
  return cause.empty() && record.requeue_when_done() ? "DUE TO JOB REQUEUE" : cause;
}

pb::Reason overrun_reason(const std::string& node, const pb::MemoryOverrun& overrun) {
  return make_reason(pb::Reason::OUT_OF_MEMORY, node, overrun.peak_kib(), overrun.limit_kib());
}

void close_suspension(pb::JobRecord& record, Time now) {
  if (record.state() != pb::SUSPENDED) return;
  record.set_suspended_total_ms(record.suspended_total_ms() + to_ms(now) - record.suspend_changed_ms());
  record.set_suspend_changed_ms(to_ms(now));
}

void send_terminate(State& state, const Job& job, bool at_once) {
  pb::Control& control = send_control(state, job.batch_node(), batch_step_of(job), pb::Control::TERMINATE);
  control.set_cause(std::string(terminate_cause(job.record())));
  if (at_once) control.set_signal(SIGKILL);
}

void stop_job(State& state, Job& job, const Stop& stop) {
  const bool was_underway = job.is_underway();
  ALLOT_ASSERT(was_underway || job.phase() == Phase::waiting);
  const pb::Reason reason = was_underway || stop.reason.has_code() ? stop.reason : current_reason(state, job);
  const std::uint32_t priority = priority_of(state, job);
  edit(state, job, [&](pb::JobRecord& record) {
    record.set_priority(priority);
    if (record.state() == pb::SUSPENDED) record.set_cpus_lent(true);
    close_suspension(record, state.now);
    record.set_state(stop.state);
    record.set_end_ms(to_ms(state.now));
    record.clear_silent_attempt();
    if (reason.has_code()) *record.mutable_reason() = reason;
    if (stop.by) record.set_cancelled_by(raw(*stop.by));
    if (!stop.failed_node.empty()) record.set_failed_node(stop.failed_node);
    if (!was_underway) return;
    begin_completing(state, record, stop.requeue);
    record.set_interrupted(true);
    if (record.stage() != pb::JobRecord::AT_WORK) record.mutable_batch_result();  // Nothing has run.
  });
  if (was_underway) {
    wind_down(state, job, stop.at_once);
  } else {
    announce_end(state, job);
  }
  if (job.record().has_het_id()) stop_other_components(state, job, stop);
}

void end_work(State& state, Job& job, const pb::StepResult& result) {
  ALLOT_ASSERT(job.phase() == Phase::holding);
  const bool was_underway = job.is_underway();
  // A job that ends in its grace time may have ended because of the warning.
  const bool is_preempted = was_underway && job.record().preemption().has_grace_until_ms();
  const bool requeue =
      is_preempted ? is_requeued_when_preempted(state, job) : job.record().requeue_when_done();
  edit(state, job, [&](pb::JobRecord& record) {
    if (record.state() == pb::SUSPENDED) record.set_cpus_lent(true);
    if (was_underway) judge(state, record, result);
    if (is_preempted) {
      record.set_state(pb::PREEMPTED);
      record.set_interrupted(true);
      record.clear_reason();
    }
    *record.mutable_batch_result() = result;
    if (!has_anything_to_wind_down(state, job)) return close_attempt(job, record);
    if (was_underway) begin_completing(state, record, requeue);
  });
  if (was_underway && job.record().has_het_id()) end_other_components(state, job, result, requeue);
  if (!job.record().completing()) return follow_attempt(state, job, requeue);
  if (was_underway) return wind_down(state, job, false);
  start_epilog_if_due(state, job, job.batch_node());
  note_node_done(state, job);
}

void conclude(State& state, Job& job) {
  ALLOT_ASSERT(job.record().completing());
  const bool requeue = job.record().requeue_when_done();
  edit(state, job, [&](pb::JobRecord& record) { close_attempt(job, record); });
  follow_attempt(state, job, requeue);
}

void delay_next_attempt(State& state, Job& job, Duration delay) {
  pb::Submission delayed = job.submission->record();
  delayed.mutable_request()->set_begin_ms(to_ms(state.now + delay));
  attach(state, job, add_submission(state, std::move(delayed)));
}

void begin_next_attempt(State& state, Job& job) {
  state.journal.put(pb::Change::PAST_ATTEMPT, job.record().key(), job.record().SerializeAsString());
  send_mail(state, job, pb::MAIL_REQUEUE);
  edit(state, job, [&](pb::JobRecord& record) {
    const pb::JobRecord past = std::exchange(record, {});
    record.set_key(past.key());
    record.set_id(past.id());
    record.set_attempt(past.attempt() + 1);
    record.set_submission_key(past.submission_key());
    record.set_rank(past.rank());
    record.set_hold(past.hold());
    record.set_submit_ms(to_ms(state.now));
    record.set_time_limit_minutes(past.time_limit_minutes());
    if (past.hold() == pb::HOLD_PROLOG_FAILED) *record.mutable_reason() = past.reason();
    if (past.has_het_id()) {
      record.set_het_id(past.het_id());
      record.set_het_size(past.het_size());
      record.set_component(past.component());
    }
    if (past.has_array_id()) {
      record.set_array_id(past.array_id());
      assign_tasks(job, job.tasks);
    }
    if (const auto delay = pause_after(past, job.owner())) delay_next_attempt(state, job, *delay);
    *record.mutable_unfenced_nodes() = past.unfenced_nodes();
    const bool is_unaccounted = is_unaccounted_for(state, job, past);
    if (state.settings().fence.program.empty() ? is_unaccounted : !past.unfenced_nodes().empty())
      record.set_may_overlap(true);
    // Only a script that was lost with its node can yet turn out to have finished by itself.
    if (is_unaccounted && past.state() == pb::NODE_FAIL && !past.has_batch_result() && !past.has_het_id() &&
        past.failed_node() == past.allocation().shares(0).node())
      *record.mutable_silent_attempt() = past;
  });
}

void withdraw_requeue(State& state, Job& job, const pb::StepResult& result) {
  const Time given_up = from_ms(job.record().silent_attempt().end_ms());
  edit(state, job, [&](pb::JobRecord& record) {
    const pb::JobRecord withdrawn = std::exchange(record, {});
    record = withdrawn.silent_attempt();
    record.set_submission_key(withdrawn.submission_key());
    *record.mutable_unfenced_nodes() = withdrawn.unfenced_nodes();
    record.clear_reason();
    record.clear_failed_node();
    record.clear_interrupted();
    record.set_requeue_withdrawn(true);
    judge(state, record, result);
    *record.mutable_batch_result() = result;
  });
  recharge(state, job, given_up);
  if (!requeue_for_exit_code(state, job)) announce_end(state, job);
}

void fail_node_under(State& state, Job& job, const std::string& node, bool is_gone, std::string_view cause) {
  const pb::Reason reason = make_reason(pb::Reason::NODE_DOWN, fmt::format("node {} {}", node, cause));
  if (job.is_at_work() && job.batch_node() != node && job.request().survive_node_failure())
    return drop_node(state, job, state.node_named(node), is_gone, reason);
  if (job.is_underway()) {
    state.notice(log::Level::warning, "job {} fails: {}", model::job_label(job.record()), reason.subject());
    stop_job(
        state, job,
        {.state = pb::NODE_FAIL, .reason = reason, .failed_node = node, .requeue = job.request().requeue()});
  }
  if (is_gone) abandon_node(state, job, node);
}

std::optional<std::uint32_t> final_status(State& state, JobId id) {
  if (const Array* array = state.find_array(id)) {
    return array->is_finished() ? std::optional(exit_status_of(state, *array)) : std::nullopt;
  }
  const Job& job = *state.find_job(id);
  return job.phase() == Phase::ended ? std::optional(exit_status_of(job.record())) : std::nullopt;
}

}  // namespace allot::core
