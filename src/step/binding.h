#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "step.pb.h"
#include "step/cpu_map.h"

// Which CPUs and memory each task of a slot, or a script, is bound to.
namespace allot::step {

struct Binding {
  std::vector<unsigned> cpus;          // By the kernel's numbers. None leaves it unbound.
  std::vector<std::string> variables;  // NAME=value: SLURM_CPU_BIND and its kin.
  std::string remark;                  // For the task's standard error, as `verbose` asks. Whole lines.
  std::uint64_t sockets = 0;  // A bit for each configured socket that it is on, or would be if it were bound.
  std::vector<unsigned> memory_nodes;  // NUMA nodes. None leaves its memory unbound.
  bool only_prefers_memory = false;
};

// One for each of the slot's ranks, in their order, or one for a script. It fails for the user's own
// mistakes.
Result<std::vector<Binding>> plan_bindings(const pb::StepOrder& order);
Result<std::vector<Binding>> plan_bindings(const pb::StepOrder& order, const affinity::Machine& machine);

// In the task's process, once that is in its cgroups.
Result<> apply_binding(const Binding& binding);

}  // namespace allot::step
