#include "step/run.h"

namespace allot::step {

Result<std::unique_ptr<Run>> start_task_step(pb::StepOrder /*order*/, const RunHost& /*host*/) {
  return fail(Fault::not_supported, "this allot-step runs no tasks");
}

}  // namespace allot::step
