#include "step/private_folders.h"

namespace allot::step {

Result<> enter_private_folders(const pb::StepOrder& /*order*/) { return {}; }

}  // namespace allot::step
