#pragma once

#include "client.pb.h"
#include "core/state.h"

// The core's side of job_submit.lua: what the script is told, and how its ruling is followed.
namespace allot::core {

// Fails if the actor may not make the request as it stands.
Result<> brief_filter(State& state, const Actor& actor, const pb::Request& request, pb::FilterCall& call);

// The script's refusal of the whole request, if it has refused.
Result<> check_ruling(const Caller& caller);

// The update as the script has left it for this job. It lives as long as the ruling, or else `update`.
Result<const pb::JobUpdate*> ruled_update(const Caller& caller, const Job& job, const pb::JobUpdate& update);

void add_notes(const Caller& caller, pb::Reply& reply);

}  // namespace allot::core
