#pragma once

#include "core/lifecycle.h"

// Heterogeneous jobs. Each component is a job of its own, and the first has the script or the client.
namespace allot::core {

// Those that are still in the queue, in order. Any other job is its own one component.
std::vector<Job*> components_of(const State& state, const Job& job);
Job& leader_of(const State& state, const Job& job);

// The components wait as one, in the place of the least favoured. If this job is not that one, or another
// cannot start yet, returns the component that it awaits.
const Job* awaited_component(State& state, const Job& job);
sched::Candidate candidate_with_companions(State& state, const Job& job);

// Draws the consequences of a change to any component.
void review_components(State& state, const Job& changed);

// The others end with the first, and all are requeued if one is.
void stop_other_components(State& state, const Job& job, const Stop& stop);

}  // namespace allot::core
