#pragma once

#include <span>

#include "sched/step_demand.h"

namespace allot::sched {

// Chooses a step's nodes among its job's, and what it has and which ranks it runs on each. `rooms` are
// parallel to the job's allocation, and the shares keep its order. The failure names what is lacking.
Result<std::vector<pb::NodeShare>> place_step(const pb::StepRequest& request, const StepDemand& demand,
                                              std::span<const StepRoom> rooms);

}  // namespace allot::sched
