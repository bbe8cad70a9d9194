#pragma once

#include <span>

#include "core/state.h"

// Which association and QOS a job belongs to.
namespace allot::core {

sched::Party party_of(const State& state, const pb::Submission& submission);

// What keeps a waiting job from the scheduler: an account or a QOS that it may no longer use.
std::optional<pb::Reason> party_blocker(const State& state, const Job& job);

void review_parties(State& state, std::span<const model::Revision> revisions);

}  // namespace allot::core
