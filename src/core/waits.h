#pragma once

#include "core/state.h"

// The account of how long a job has waited for each reason. It is kept in JobRecord.waits, and brought up to
// date whenever the job is untracked, so a reason that changes while it waits costs no write. Rounds of
// saving bound what a crash loses of it.
namespace allot::core {

void add_waits(pb::JobRecord& record, const sched::WaitTotals& totals);

// What a waiting job has waited since it was tracked.
sched::WaitTotals recent_waits(const State& state, const Job& job);

// Accounts for the time between the record's last update and now, which only a restart leaves.
void account_for_gap(const State& state, Job& job, const std::optional<pb::Reason>& ineligibility);

// A copy of the job's record, with `waits` reaching to now.
pb::JobRecord with_waits_until_now(const State& state, const Job& job);

// Call it when a job joins the queue.
void plan_waits_round(State& state);

// Goes on with the round, for at most `most` jobs.
void save_waits(State& state, std::size_t most);

}  // namespace allot::core
