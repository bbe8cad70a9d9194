#pragma once

#include "base/result.h"
#include "step.pb.h"

namespace allot::step {

// In a child that still has allot-step's rights: gives it the job's own /tmp, if the site asks for that.
Result<> enter_private_folders(const pb::StepOrder& order);

}  // namespace allot::step
