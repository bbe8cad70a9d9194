#pragma once

#include "core/state.h"

// Drafts grants. The controller adds the user's account, and signs them.
namespace allot::core {

Result<pb::StepTicket> query_grant(State& state, const Actor& actor, const pb::GrantQuery& query);

// Gives a new step's ticket the right to run it. Receipts are stored without, so a retry gets a fresh grant.
pb::Reply with_grant(State& state, const Caller& caller, pb::Reply reply);

}  // namespace allot::core
