#pragma once

#include "core/state.h"

// How jobs count against limits, and what ends those that outrun a budget.
namespace allot::core {

// For tracking.cpp alone, and for jobs that have not ended.
void enter_limits(State& state, Job& job);
void leave_limits(State& state, Job& job);

Time next_limits_review(const State& state);
void review_limits(State& state);  // One bounded slice.

Result<pb::LimitsView> query_limits(State& state, const Actor& actor, const pb::LimitsQuery& query);

}  // namespace allot::core
