#pragma once

#include "core/state.h"

// How jobs count against limits.
namespace allot::core {

// For lay_out(), while no job is tracked.
void lay_out_limits(State& state);

// For tracking.cpp alone, and for jobs that have not ended.
void enter_limits(State& state, Job& job);
void leave_limits(State& state, Job& job);

// Counts a job that is about to be accepted, so that its other components find less room.
void count_as_waiting(State& state, const pb::Submission& submission, sched::TrialCount& trial);

// The submit limits, for a job that is over and is to be requeued.
Result<> check_room_to_return(State& state, const Job& job);

Failed refuse_for(const pb::BindingLimit& limit);

// An empty one if it has left the configuration.
const pb::Partition& partition_run_in(const State& state, const Job& job);

const sched::Tally& tally_of(State& state, sched::Ledger::Spender spender);  // Its record must exist.

Time next_limits_review(const State& state);
void review_limits(State& state);  // One bounded slice.

Result<pb::LimitsView> query_limits(State& state, const Actor& actor, const pb::LimitsQuery& query);

}  // namespace allot::core
