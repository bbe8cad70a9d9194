#pragma once

#include "client.pb.h"
#include "core/state.h"

namespace allot::core {

// Answers an encoded PlanQuery with a Plan.
Result<pb::Reply> query_plan(State& state, const Actor& actor, const std::string& encoded);

}  // namespace allot::core
