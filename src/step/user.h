#pragma once

#include "agent.pb.h"
#include "base/result.h"

// What turns a child of the step into a process of the job's user.
namespace allot::step {

// Takes on the user's groups, gid and uid for good. Without root, it only checks that there is no need to.
Result<> become_user(const pb::User& user);

// Sets each soft limit, to the hard limit at most.
Result<> apply_limits(const pb::Launch& launch);

}  // namespace allot::step
