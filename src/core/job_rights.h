#pragma once

#include "client.pb.h"
#include "core/state.h"

// Who may put what in a job's request. What job_submit.lua puts there needs no right, so a request that
// passes through it is checked before, and then not again.
namespace allot::core {

Result<> require_for_request(const Actor& actor, const pb::JobRequest& request);
Result<> require_for_patch(const Actor& actor, const Job& job, const pb::JobRequest& patch);

// A coordinator may move another's job only to an account that they coordinate too.
Result<> require_to_keep_control(const Actor& actor, const Job& job, const pb::JobRequest& revised);

}  // namespace allot::core
