#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/binding.h"
#include "step/cpu_map.h"

namespace allot::step::affinity {

// What a step's options and the site's defaults come to, for one node.
struct CpuWish {
  model::CpuBinding binding;  // If its kind is unstated, the binding is automatic.
  model::CpuDistribution distribution;
  unsigned threads_per_core = 0;  // This and the next are 0 for no limit.
  unsigned tasks_per_core = 0;
  std::size_t tasks = 1;
  std::size_t cpus_per_task = 1;
};

// As in Binding.
struct TaskCpus {
  std::vector<unsigned> cpus;
  std::uint64_t sockets = 0;
};

// For each task, from among `cpus`.
Result<std::vector<TaskCpus>> plan_cpus(CpuWish wish, const CpuMap& map, const std::vector<NodeCpu>& cpus);

// As in 0x0F, with at least as many digits as `width` bits need.
std::string format_mask(std::span<const unsigned> ids, std::size_t width);

}  // namespace allot::step::affinity
