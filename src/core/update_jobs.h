#pragma once

#include "core/state.h"

namespace allot::core {

struct Revision {
  pb::Submission submission;
  std::uint32_t minutes = 0;  // The job's time limit.
};

// What an update would make of the job, if the actor may make it. Nothing is changed.
Result<Revision> revise(State& state, const Actor& actor, const Job& job, const pb::JobRequest& patch);

}  // namespace allot::core
