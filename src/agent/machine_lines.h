#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "agent/nvml.h"
#include "base/result.h"

// A machine in the words of slurm.conf and gres.conf.
namespace allot::agent {

struct MachineShape {
  std::string name;
  unsigned sockets = 1;
  unsigned cores = 1;                        // On all sockets together.
  std::map<unsigned, unsigned> core_of_cpu;  // From the kernel's number to that which Cores= uses.
  std::uint64_t memory_mib = 1;
};

// As far as this process may use it.
Result<MachineShape> measure_shape();

// The NodeName line, then any lines for gres.conf below a comment. `root` is as in model/accelerators.h.
std::string machine_lines(const MachineShape& shape, const std::string& root = "",
                          const char* nvml = kNvmlLibrary);

}  // namespace allot::agent
