#pragma once

#include "core/state.h"

// The limits on how many waiting jobs gain priority with age. Places go to jobs in the order of submission,
// and a job keeps its place until it starts, is held, or changes its party.
namespace allot::core {

// For tracking.cpp alone, once a waiting job's eligibility is known.
void enter_accrual(State& state, Job& job);
void leave_accrual(State& state, Job& job);

// kNever while it awaits a place.
Time aging_since(const State& state, const Job& job);

// For a job that was ageing until a new limit made it await a place.
void keep_age_if_room(State& state, Job& job);

// Gives out one place, or finds that one limit has none. PartyState::accrual_to_review must not be empty.
void review_accrual(State& state);

}  // namespace allot::core
