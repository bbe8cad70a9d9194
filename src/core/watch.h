#pragma once

#include "core/state.h"

// The clients of interactive jobs and of steps: what they are told, and what becomes of what they leave.
namespace allot::core {

// No answer means that an Answer effect will give it.
Result<std::optional<pb::Reply>> watch(State& state, const Actor& actor, const pb::Watch& watch,
                                       WaiterId waiter);
Result<> release(State& state, const Actor& actor, const pb::Release& release);

// Drops a watcher or a waiting step. If its sender `has_exited`, ends what no other watcher holds.
void forget_client(State& state, WaiterId waiter, bool has_exited);

void note_step_news(State& state, const Job& job,
                    std::uint32_t number);  // It is being ended, or has lost a node.
void review_steps_by(State& state, const Job& job, Time time);

// Call it while the step still exists.
void announce_step_end(State& state, const Job& job, std::uint32_t number, pb::JobState how);

// Does all that is due for a job's Work, after any change to it or to the job, and sets its alarm.
void review_work(State& state, Job& job);

pb::ClientPolicy client_policy(const model::Settings& settings);

}  // namespace allot::core
