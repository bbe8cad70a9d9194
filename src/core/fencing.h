#pragma once

#include "core/state.h"
#include "why.pb.h"

// With FenceProgram set, a job starts again only once its last attempt is known to be dead on every node
// where it was given up. The job's record lists those nodes until there is proof.
namespace allot::core {

// The present attempt has been given up on this node, where its processes may run on.
void note_unfenced(State& state, Job& job, const std::string& node);

// For track() and untrack().
void enter_unfenced(State& state, Job& job);
void leave_unfenced(State& state, const Job& job);

std::optional<pb::Reason> fence_reason(const State& state, const Job& job);

// The node has said what it runs, so every job that is not among its strays is dead there.
void take_account_of(State& state, Node& node);

// An administrator says that nothing which was given up runs there. A silent node's jobs fail first.
void vouch_for(State& state, Node& node);

Time next_fence_alarm(const State& state, const Node& node);
void ring_fence_alarm(State& state, Node& node);

// A program that the last controller started may still run, or be about to.
void resume_fencing(State& state);

void explain_fences(const State& state, const Actor& actor, const Job& job, pb::Explanation& explanation);

}  // namespace allot::core
