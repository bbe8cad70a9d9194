#include "core/reservations.h"

#include "base/text.h"
#include "core/occurrences.h"
#include "core/reserved_jobs.h"
#include "core/reserved_nodes.h"
#include "core/tracking.h"
#include "model/reservation.h"

namespace allot::core {
namespace {

void for_each_tidily(State& state, std::span<Job* const> jobs, const auto& operation) {
  for (Job* job : jobs) {
    operation(state, *job);
    state.tidy();
  }
}

// How soon to look again for a node to stand in for a lost one.
constexpr std::chrono::minutes kReplacementRetry{1};

sched::Reservation resolve_reservation(const State& state, const pb::Reservation& record) {
  using model::has_any_flag;
  sched::Reservation held = reserved_resources(state, record);
  held.name = record.name();
  held.occurrences = coming_occurrences(state, record);
  held.is_maintenance = has_any_flag(record, pb::Reservation::MAINT);
  held.overlaps = has_any_flag(record, pb::Reservation::MAINT | pb::Reservation::OVERLAP);
  held.any_nodes = has_any_flag(record, pb::Reservation::ANY_NODES | pb::Reservation::FLEX);
  held.any_time = has_any_flag(record, pb::Reservation::FLEX);
  held.overrun_minutes = state.settings().reservation_overrun_minutes;
  return held;
}

bool is_in_force(const State& state, const pb::Reservation& record) {
  return !model::has_any_flag(record, pb::Reservation::TIME_FLOAT) && from_ms(record.start_ms()) <= state.now;
}

bool is_magnet(const State& state, const pb::Reservation& record) {
  return model::has_any_flag(record, pb::Reservation::MAGNETIC) && is_in_force(state, record);
}

// When the present occurrence ends, or is given up for want of jobs.
Time closing_time(const Reservation& reservation) {
  const pb::Reservation& record = reservation.record;
  if (model::has_any_flag(record, pb::Reservation::TIME_FLOAT) && !record.has_fixed_end()) return kNever;
  const Time end = reservation.held.occurrences[0].until;
  if (!record.has_idle_since_ms() || !reservation.is_active) return end;
  return std::min(end, from_ms(std::max(record.idle_since_ms(), record.start_ms())) +
                           std::chrono::minutes{record.purge_after_minutes()});
}

void set_alarm(State& state, Reservation& reservation) {
  state.reservation_alarms.erase({reservation.alarm, reservation.name()});
  reservation.alarm = std::min({closing_time(reservation), reservation.stale_at, reservation.retry_at});
  state.reservation_alarms.emplace(reservation.alarm, reservation.name());
}

void bring_up_to_date(State& state, Reservation& reservation) {
  reservation.held = resolve_reservation(state, reservation.record);
  reservation.is_active = is_in_force(state, reservation.record);
  reservation.stale_at = reservation.is_active ? kNever : from_ms(reservation.record.start_ms());
  if (model::has_any_flag(reservation.record, pb::Reservation::TIME_FLOAT))
    reservation.stale_at = std::chrono::floor<FloatTick>(state.now) + FloatTick{1};
  std::erase(state.magnets, &reservation);
  if (is_magnet(state, reservation.record)) {
    state.magnets.insert(std::ranges::upper_bound(state.magnets, reservation.name(), {}, &Reservation::name),
                         &reservation);
  }
  set_alarm(state, reservation);
  state.follow_ups.reservations.insert(reservation.name());
}

void tell_scheduler(State& state) {
  std::vector<sched::Reservation> all;
  all.reserve(state.reservations.size());
  for (const auto& [name, reservation] : state.reservations) all.push_back(reservation.held);
  state.scheduler->set_reservations(std::move(all));
}

// Takes out of the scheduler the jobs that a change to a reservation concerns, and forgets their shapes.
std::vector<Job*> withdraw_jobs(State& state, const Reservation* before, const pb::Reservation* after) {
  const std::string& name = before != nullptr ? before->name() : after->name();
  std::vector<const pb::Reservation*> magnets;
  if (std::ranges::count(state.magnets, before) > 0) magnets.push_back(&before->record);
  if (after != nullptr && is_magnet(state, *after)) magnets.push_back(after);
  const auto is_attracted = [&](const Submission& submission) {
    return submission.request().reservation().empty() &&
           std::ranges::any_of(
               magnets, [&](const auto* magnet) { return admits_job(state, *magnet, submission.record()); });
  };

  std::vector<Job*> jobs = jobs_of_reservation(state, name);
  if (!magnets.empty()) {
    for (const auto& [key, job] : state.jobs) {
      state.tidy();
      if (job->entries.phase == Phase::waiting && is_attracted(*job->submission)) jobs.push_back(job.get());
    }
  }
  for_each_tidily(state, jobs, untrack);
  for (auto& [key, submission] : state.submissions) {
    if (submission->shapes.empty()) continue;
    state.tidy();
    if (std::ranges::count(split_list(submission->request().reservation()), name) > 0 ||
        is_attracted(*submission))
      submission->shapes.clear();
  }
  return jobs;
}

void put_into_effect(State& state, pb::Reservation record) {
  const Reservation* before = state.find_reservation(record.name());
  const bool is_for_jobs = !model::has_any_flag(record, pb::Reservation::TIME_FLOAT);
  const std::vector<Job*> jobs = is_for_jobs ? withdraw_jobs(state, before, &record) : std::vector<Job*>{};
  Reservation& reservation = state.reservations[record.name()];
  reservation.record = std::move(record);
  bring_up_to_date(state, reservation);
  tell_scheduler(state);
  for_each_tidily(state, jobs, track);
}

void store_reservation(State& state, const pb::Reservation& record) {
  state.journal.put(pb::Change::RESERVATION, record.key(), record.SerializeAsString());
}

}  // namespace

void lay_out_reservations(State& state) {
  for (auto& [name, reservation] : state.reservations) bring_up_to_date(state, reservation);
  tell_scheduler(state);
}

void put_reservation(State& state, pb::Reservation record) {
  store_reservation(state, record);
  put_into_effect(state, std::move(record));
}

void end_occurrence(State& state, const std::string& name) {
  const Reservation& reservation = state.reservations.at(name);
  pb::Reservation record = reservation.record;
  const auto next =
      occurrence_after(state, record, std::max(state.now, reservation.held.occurrences[0].until));
  if (!next || !model::has_any_flag(record, model::kRepeatFlags)) return remove_reservation(state, name);
  set_started_jobs_adrift(state, record);
  record.set_start_ms(to_ms(next->from));
  record.set_end_ms(to_ms(next->until));
  put_reservation(state, std::move(record));
}

void remove_reservation(State& state, const std::string& name) {
  const auto entry = state.reservations.find(name);
  const Reservation& reservation = entry->second;
  const bool holds_jobs = !model::has_any_flag(reservation.record, pb::Reservation::NO_HOLD_JOBS_AFTER);
  state.notice(log::Level::info, "reservation {} is over", name);
  set_started_jobs_adrift(state, reservation.record);
  const std::vector<Job*> waiting = withdraw_jobs(state, &reservation, nullptr);
  state.journal.erase(pb::Change::RESERVATION, reservation.record.key());
  state.reservation_alarms.erase({reservation.alarm, name});
  std::erase(state.magnets, &reservation);
  state.reservations.erase(entry);
  tell_scheduler(state);
  for_each_tidily(state, waiting, track);
  for_each_tidily(state, waiting,
                  [&](State&, Job& job) { drop_lapsed_reservations(state, job, holds_jobs); });
}

void ring_alarm(State& state, Reservation& reservation) {
  pb::Reservation record = reservation.record;  // What follows may replace or remove the original.
  if (closing_time(reservation) <= state.now) return end_occurrence(state, record.name());
  if (reservation.stale_at > state.now) return review_reservation(state, record.name());
  put_into_effect(state, std::move(record));
}

void review_reservation(State& state, const std::string& name) {
  if (!state.reservations.contains(name)) return;
  Reservation& reservation = state.reservations.at(name);
  pb::Reservation& record = reservation.record;
  const bool is_idle =
      model::has_any_flag(record, pb::Reservation::PURGE_COMP) && !state.reservation_jobs.contains(name);
  if (is_idle != record.has_idle_since_ms()) {
    record.clear_idle_since_ms();
    if (is_idle) record.set_idle_since_ms(to_ms(state.now));
    store_reservation(state, record);
  }
  Replacement replacement = replace_lost_nodes(state, reservation);
  reservation.retry_at = replacement.is_short ? state.now + kReplacementRetry : kNever;
  set_alarm(state, reservation);
  if (!replacement.record) return;
  state.notice(log::Level::info, "reservation {} now has the nodes {}", name, replacement.record->nodes());
  put_reservation(state, std::move(*replacement.record));
}

void review_reserved_accounts(State& state, std::span<const model::Revision> revisions) {
  const auto has_accounts = [](const auto& each) { return !each.second.record.accounts().empty(); };
  const auto moves_an_account = [](const model::Revision& revision) {
    const pb::RegistryEntry none;
    const pb::Association& before = (revision.before ? *revision.before : none).association();
    const pb::Association& after = (revision.after ? *revision.after : none).association();
    return before.user().empty() && after.user().empty() && before.parent_id() != after.parent_id();
  };
  if (std::ranges::none_of(state.reservations, has_accounts) ||
      std::ranges::none_of(revisions, moves_an_account))
    return;
  std::vector<Job*> waiting;
  const auto is_concerned = [&](const Submission& submission) {
    return !state.magnets.empty() || !submission.request().reservation().empty();
  };
  for (const auto& [key, job] : state.jobs) {
    state.tidy();
    if (job->entries.phase == Phase::waiting && is_concerned(*job->submission)) waiting.push_back(job.get());
  }
  for_each_tidily(state, waiting, untrack);
  for (auto& [key, submission] : state.submissions) {
    state.tidy();
    if (!submission->shapes.empty() && is_concerned(*submission)) submission->shapes.clear();
  }
  for_each_tidily(state, waiting, track);
}

void review_reservations_on(State& state, const Node& node) {
  if (!node.index || !(node.is_down() || node.is_drained())) return;
  for (const auto& [name, reservation] : state.reservations) {
    if (reservation.held.nodes[*node.index]) state.follow_ups.reservations.insert(name);
  }
}

}  // namespace allot::core
