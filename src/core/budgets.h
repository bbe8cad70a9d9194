#pragma once

#include "core/state.h"

// Without AccountingStorageEnforce=safe, a GrpTRESMins or a GrpWall that runs out ends the jobs that draw on
// it.
namespace allot::core {

// Has the budgets of a job that has started looked at.
void watch_budgets(State& state, const Job& job);

Time next_budget_review(const State& state);
void review_budget(State& state);  // The one that is due first.

}  // namespace allot::core
