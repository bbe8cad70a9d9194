#include "core/alarms.h"

#include <algorithm>

#include "core/dependencies.h"
#include "core/layout.h"
#include "core/lifecycle.h"
#include "core/mail.h"
#include "core/nodes.h"
#include "core/shapes.h"
#include "core/tracking.h"
#include "core/watch.h"
#include "model/deadline.h"
#include "model/make_reason.h"

namespace allot::core {
namespace {

// Bits of JobRecord.alarms_raised. Those for mail are its events' own, so this one must differ from them.
constexpr std::uint32_t kSignalRaised = 1;

constexpr std::pair<pb::MailEvent, int> kMailAtPercent[] = {
    {pb::MAIL_TIME_LIMIT_50, 50}, {pb::MAIL_TIME_LIMIT_80, 80}, {pb::MAIL_TIME_LIMIT_90, 90}};

struct Warning {
  Time due;
  std::uint32_t bit;
};

std::vector<Warning> warnings_to_come(const Job& job, Time end) {
  std::vector<Warning> warnings;
  const pb::JobRequest& request = job.request();
  if (request.has_warning())
    warnings.push_back({end - std::chrono::seconds{request.warning().seconds_before_end()}, kSignalRaised});
  const Duration limit = std::chrono::minutes{job.record().time_limit_minutes()};
  for (const auto& [event, percent] : kMailAtPercent) {
    if ((request.mail_events() & event) != 0)
      warnings.push_back({end - limit * (100 - percent) / 100, std::uint32_t(event)});
  }
  std::erase_if(warnings,
                [&](const Warning& warning) { return (job.record().alarms_raised() & warning.bit) != 0; });
  return warnings;
}

Time end_of_reservation(const Job& job) {
  return job.record().has_reservation_cutoff_ms() ? from_ms(job.record().reservation_cutoff_ms()) : kNever;
}

Time cut_off(const State& state, const Job& job, Time end) {
  const sched::Partition* partition = state.scheduler->find_partition(job.record().partition());
  const bool has_own = partition != nullptr && partition->spec.has_over_time_limit_minutes();
  const std::uint32_t grace =
      has_own ? partition->spec.over_time_limit_minutes() : state.settings().over_time_limit_minutes;
  const Time own = grace == kUnlimited || end == kNever ? kNever : end + std::chrono::minutes{grace};
  return std::min(own, end_of_reservation(job));
}

Time next_waiting_alarm(const State& state, const Job& job) {
  Time alarm = model::latest_start(job.record(), job.request());
  if (const Time begin = from_ms(job.request().begin_ms()); begin > state.now) alarm = std::min(alarm, begin);
  if (const Time relents = insists_until(state, job); relents > state.now) alarm = std::min(alarm, relents);
  if (overall_status(job.record().dependencies()) != pb::DependencyTerm::UNFULFILLED) return alarm;
  for (const pb::DependencyTerm& term : job.record().dependencies().terms()) {
    if (term.has_due_ms() && term.status() == pb::DependencyTerm::UNFULFILLED)
      alarm = std::min(alarm, from_ms(term.due_ms()));
  }
  return alarm;
}

void give_warning(State& state, Job& job, std::uint32_t bit) {
  edit(state, job, [&](pb::JobRecord& record) { record.set_alarms_raised(record.alarms_raised() | bit); });
  if (bit != kSignalRaised) return send_mail(state, job, pb::MailEvent(bit));
  const pb::WarningSignal& signal = job.request().warning();
  send_signal(state, job, signal.number(),
              signal.batch_shell() ? pb::JobAction::BATCH_SHELL : pb::JobAction::STEPS);
}

Time end_of_grace(const Job& job) {
  const pb::Preemption& preemption = job.record().preemption();
  return job.is_underway() && preemption.has_grace_until_ms() ? from_ms(preemption.grace_until_ms()) : kNever;
}

void ring_running_alarm(State& state, Job& job, Time end) {
  if (end_of_grace(job) <= state.now) return stop_preempted(state, job);
  for (const Warning& warning : warnings_to_come(job, end)) {
    if (warning.due <= state.now) give_warning(state, job, warning.bit);
  }
  if (cut_off(state, job, end) > state.now) return;
  send_mail(state, job, pb::MAIL_TIME_LIMIT);
  stop_job(state, job, {.state = pb::TIMEOUT, .reason = model::make_reason(pb::Reason::TIME_LIMIT)});
}

Time next_holding_alarm(const State& state, const Job& job) {
  if (!job.is_underway()) return kNever;
  if (job.record().state() == pb::SUSPENDED) return std::min(end_of_grace(job), end_of_reservation(job));
  const auto end = model::end_time(job.record(), state.now);
  Time alarm = std::min(end_of_grace(job), cut_off(state, job, end.value_or(kNever)));
  if (!end) return alarm;
  for (const Warning& warning : warnings_to_come(job, *end)) alarm = std::min(alarm, warning.due);
  return alarm;
}

void shift_clock(pb::JobRecord& record, Duration forward) {
  record.set_clock_shift_ms(record.clock_shift_ms() + forward.count());
  if (record.has_end_ms()) record.set_end_ms(record.end_ms() + forward.count());
  if (record.has_suspend_changed_ms())
    record.set_suspend_changed_ms(record.suspend_changed_ms() + forward.count());
  if (const pb::Preemption& preemption = record.preemption(); preemption.has_grace_until_ms())
    record.mutable_preemption()->set_grace_until_ms(preemption.grace_until_ms() + forward.count());
}

}  // namespace

void set_alarm(State& state, Job& job) {
  Job::Entries& entries = job.entries;
  const bool is_waiting = entries.phase == Phase::waiting;
  entries.alarm = is_waiting ? next_waiting_alarm(state, job) : next_holding_alarm(state, job);
  // While its node is away the job may already have ended by itself, so its limit waits for the node.
  entries.alarm_awaits_node = !is_waiting && entries.alarm <= state.now &&
                              job.request().holder() == pb::JobRequest::SCRIPT &&
                              !state.node_named(job.batch_node()).is_connected;
  if (entries.alarm_awaits_node) entries.alarm = end_of_grace(job);
  if (entries.alarm != kNever) state.job_alarms.emplace(entries.alarm, job.key());
}

void allow_for_clock_change(State& state, Duration forward) {
  state.notice(log::Level::warning, "the clock has been set {} by {} s",
               forward > Duration{} ? "forward" : "back",
               std::chrono::round<std::chrono::seconds>(std::chrono::abs(forward)).count());
  state.in_charge_since = state.now;  // Clients, and the nodes of completing jobs, are awaited afresh.
  for (auto& [name, node] : state.nodes) {
    for (Time* time :
         {&node.silent_since, &node.fencing.start_by, &node.fencing.retry_at, &node.fencing.doubtful_until}) {
      if (*time != kNever && *time != Time{}) *time += forward;
    }
    set_alarm(state, node);
  }
  for (const auto& [key, job] : state.jobs) {
    state.tidy();
    review_steps_by(state, *job, state.now);
    // The result of a script that was lost with its node may yet come, and will be by the new clock.
    if (job->is_underway() || (job->record().completing() && job->record().has_failed_node())) {
      edit(state, *job, [&](pb::JobRecord& record) { shift_clock(record, forward); });
    } else if (job->record().has_silent_attempt()) {
      edit(state, *job,
           [&](pb::JobRecord& record) { shift_clock(*record.mutable_silent_attempt(), forward); });
    }
    if (job->record().completing())
      edit(state, *job, [&](pb::JobRecord& record) { record.set_completing_since_ms(to_ms(state.now)); });
  }
  if (forward < Duration{}) lay_out(state);  // Or the scheduler would sleep until the clock had caught up.
}

bool send_warning_now(State& state, Job& job) {
  if (!job.request().has_warning() || (job.record().alarms_raised() & kSignalRaised) != 0) return false;
  give_warning(state, job, kSignalRaised);
  return true;
}

void ring_alarm(State& state, Job& job) {
  reconsider(state, job);
  if (job.entries.alarm > state.now) return;
  if (job.phase() != Phase::waiting) {
    ring_running_alarm(state, job, model::end_time(job.record(), state.now).value_or(kNever));
  } else if (model::latest_start(job.record(), job.request()) <= state.now) {
    stop_job(state, job, {.state = pb::DEADLINE, .reason = model::make_reason(pb::Reason::DEADLINE)});
  } else {
    review_dependencies(state, job);
  }
}

}  // namespace allot::core
