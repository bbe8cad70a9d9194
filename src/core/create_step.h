#pragma once

#include "core/state.h"

namespace allot::core {

// The ticket has no grant yet. Fault::nodes_busy means that other steps, or a prolog, are in the way.
Result<pb::StepTicket> create_step(State& state, const Actor& actor, const pb::CreateStep& create);

// Keeps a request that has failed so, to be answered by an Answer effect.
Result<> await_room_for_step(State& state, WaitingStep step);
void start_waiting_steps(State& state, Job& leader);

}  // namespace allot::core
