#include "core/waits.h"

#include <algorithm>

namespace allot::core {
namespace {

constexpr std::chrono::minutes kBetweenRounds{5};
constexpr std::chrono::seconds kWithinARound{2};

}  // namespace

void add_waits(pb::JobRecord& record, const sched::WaitTotals& totals) {
  for (const auto& [code, duration] : totals) {
    if (duration <= Duration{}) continue;  // The clock was set back.
    auto& waits = *record.mutable_waits();
    const auto known = std::ranges::find(waits, code, &pb::Wait::code);
    pb::Wait& wait = known == waits.end() ? *waits.Add() : *known;
    wait.set_code(code);
    wait.set_duration_ms(wait.duration_ms() + duration.count());
  }
}

sched::WaitTotals recent_waits(const State& state, const Job& job) {
  if (job.entries.queued) return state.scheduler->waits(*job.entries.queued);
  sched::WaitTotals totals;
  totals.add(job.entries.blocked_by, state.now - job.entries.since);
  return totals;
}

void account_for_gap(const State& state, Job& job, const std::optional<pb::Reason>& ineligibility) {
  const pb::JobRecord& record = job.record();
  const Time from = from_ms(record.has_waits_until_ms() ? record.waits_until_ms() : record.submit_ms());
  if (from >= state.now) return;
  sched::WaitTotals totals;
  if (ineligibility) {
    totals.add(ineligibility->code(), state.now - from);  // Any change to it would have been stored.
  } else {
    const Time begin = std::clamp(from_ms(job.request().begin_ms()), from, state.now);
    totals.add(pb::Reason::BEGIN_TIME, begin - from);
    totals.add(pb::Reason::NONE, state.now - begin);
  }
  add_waits(job.mutable_record(), totals);
  job.mutable_record().set_waits_until_ms(to_ms(state.now));
}

pb::JobRecord with_waits_until_now(const State& state, const Job& job) {
  pb::JobRecord record = job.record();
  if (job.phase() != Phase::waiting) return record;
  add_waits(record, recent_waits(state, job));
  record.set_waits_until_ms(to_ms(state.now));
  return record;
}

void plan_waits_round(State& state) {
  if (state.waits_round.due == kNever && !state.site.is_simulated)
    state.waits_round.due = state.now + kBetweenRounds;
}

void save_waits(State& state, std::size_t most) {
  auto entry = state.jobs.lower_bound(state.waits_round.next);
  for (; entry != state.jobs.end() && most > 0; ++entry, --most) {
    if (entry->second->entries.queued) state.save(*entry->second);
  }
  if (entry != state.jobs.end()) {
    state.waits_round = {state.now + kWithinARound, entry->first};
    return;
  }
  state.waits_round = {};
  if (!state.scheduler->queue().empty()) plan_waits_round(state);
}

}  // namespace allot::core
