#pragma once

#include "step.pb.h"

// step/run.h declares how one is started.
namespace allot::step {

// For the sweep of an extern step whose allot-step has died: clears away its folders, and says in `result`
// that its epilog is owed.
void finish_lost_extern_step(const pb::StepOrder& order, pb::StepResult& result);

}  // namespace allot::step
