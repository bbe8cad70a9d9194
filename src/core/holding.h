#pragma once

#include "core/state.h"

// How a job that has resources is put to the scheduler, and to its nodes. For tracking.cpp alone.
namespace allot::core {

void track_holding(State& state, Job& job);
void untrack_holding(State& state, Job& job);

// The PreemptExemptTime of a job that has started.
std::chrono::seconds exemption_of(const State& state, const Job& job);

}  // namespace allot::core
