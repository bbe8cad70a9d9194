#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "step.pb.h"

// Which CPUs and memory each task of a slot, or a script, is bound to.
namespace allot::step {

struct Binding {
  std::vector<unsigned> cpus;          // By the kernel's numbers. None leaves it unbound.
  std::vector<std::string> variables;  // NAME=value: SLURM_CPU_BIND and its kin.
  std::string remark;                  // For the task's standard error, as `verbose` asks.
};

// One for each of the slot's ranks, in their order, or one for a script. It fails for the user's own
// mistakes.
Result<std::vector<Binding>> plan_bindings(const pb::StepOrder& order);

// In the task's process, once that is in its cgroups.
Result<> apply_binding(const Binding& binding);

}  // namespace allot::step
