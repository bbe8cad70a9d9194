#include "core/accrual.h"

#include <algorithm>

#include "core/arrays.h"
#include "core/parties.h"
#include "core/tracking.h"

namespace allot::core {
namespace {

struct Places {
  std::uint64_t free = 0;
  sched::Gate gate{};
};

// Under the tightest of its limits, if it has any.
std::optional<Places> places_for(State& state, const Job& job) {
  const sched::Rules& rules =
      state.quotas.rules_for(party_of(state, job.submission->record()), pb::Partition::default_instance());
  if (!rules.limits_accrual) return std::nullopt;
  std::optional<Places> fewest;
  for (const sched::Bound& bound : rules.bounds) {
    if (bound.metric != sched::Metric::accruing) continue;
    const std::uint64_t used = state.quotas.books().level_of(bound).used;
    const Places places{bound.value() - std::min(bound.value(), used), gate_of(*bound.tally, bound.kind())};
    if (!fewest || places.free < fewest->free) fewest = places;
  }
  return fewest;
}

void await_place(State& state, Job& job, sched::Gate gate) {
  job.stake.accrual_gate = gate;
  state.parties.awaiting_accrual[gate].emplace(job.record().rank(), job.key());
}

void stop_awaiting_place(State& state, Job& job) {
  const auto line = state.parties.awaiting_accrual.find(*std::exchange(job.stake.accrual_gate, std::nullopt));
  line->second.erase({job.record().rank(), job.key()});
  if (line->second.empty()) state.parties.awaiting_accrual.erase(line);
}

// An array for all of whose tasks there is no room gives up its first.
void give_place(State& state, Job& job, std::uint64_t free, Time since) {
  Job& chosen = job.task_count() <= free ? job : split_off(state, job, TaskSet(job.tasks.first()));
  edit(state, chosen, [&](pb::JobRecord& record) { record.set_accruing_since_ms(to_ms(since)); });
}

}  // namespace

void enter_accrual(State& state, Job& job) {
  const pb::JobRecord& record = job.record();
  if (!job.stake.enrolment || state.settings().priority.accrue_always) return;
  if (!record.has_eligible_ms() || from_ms(record.eligible_ms()) > state.now)
    return job.mutable_record().clear_accruing_since_ms();
  if (record.has_accruing_since_ms())
    return sched::Census::set_accruing(*job.stake.enrolment, job.task_count());
  const auto places = places_for(state, job);
  if (!places) return;
  await_place(state, job, places->gate);
  if (places->free > 0) state.parties.accrual_to_review.insert(places->gate);
}

void leave_accrual(State& state, Job& job) {
  if (job.stake.accrual_gate) return stop_awaiting_place(state, job);
  const auto& lines = state.parties.awaiting_accrual;
  if (job.stake.enrolment->accruing == 0 || lines.empty()) return;
  job.stake.enrolment->for_each_tally([&](const sched::Tally& tally) {
    const sched::Gate last = gate_of(tally, pb::Limit::Kind_MAX);
    for (auto line = lines.lower_bound(gate_of(tally, pb::Limit::Kind_MIN));
         line != lines.end() && line->first <= last; ++line)
      state.parties.accrual_to_review.insert(line->first);
  });
}

Time aging_since(const State& state, const Job& job) {
  const pb::JobRecord& record = job.record();
  if (state.settings().priority.accrue_always) return from_ms(record.submit_ms());
  if (job.stake.accrual_gate) return kNever;
  if (!record.has_eligible_ms()) return state.now;
  return from_ms(std::max(record.eligible_ms(), record.accruing_since_ms()));
}

void keep_age_if_room(State& state, Job& job) {
  const auto places = job.stake.accrual_gate ? places_for(state, job) : std::nullopt;
  if (places && places->free >= job.task_count())
    give_place(state, job, places->free, from_ms(job.record().eligible_ms()));
}

void review_accrual(State& state) {
  auto& to_review = state.parties.accrual_to_review;
  const sched::Gate gate = *to_review.begin();
  const auto line = state.parties.awaiting_accrual.find(gate);
  if (line == state.parties.awaiting_accrual.end()) {
    to_review.erase(gate);
    return;
  }
  Job& job = *state.find_job(line->second.begin()->second);
  const auto places = places_for(state, job);
  if (!places) {
    reconsider(state, job);
  } else if (places->free > 0) {
    give_place(state, job, places->free, state.now);
  } else if (places->gate != gate) {
    stop_awaiting_place(state, job);
    await_place(state, job, places->gate);
  } else {
    to_review.erase(gate);
  }
}

}  // namespace allot::core
