#pragma once

#include <span>
#include <vector>

#include "model/binding.h"
#include "step/cpu_map.h"

namespace allot::step::affinity {

// Deals a step's CPUs to its tasks, by the second and third levels of --distribution. When they run out it
// deals them all again, which is how tasks come to share.
class CpuDealer {
 public:
  // `cpus` are in order, and not empty. A `tasks_per_core` of 0 is no limit.
  CpuDealer(const CpuMap& map, std::span<const NodeCpu> cpus, model::CpuDistribution distribution,
            unsigned tasks_per_core);

  std::vector<NodeCpu> deal_task(std::size_t count);

 private:
  struct Core {
    std::vector<NodeCpu> threads;
    std::size_t dealt = 0;
    unsigned tasks = 0;
    bool has_this_task = false;

    std::size_t left() const { return threads.size() - dealt; }
  };
  struct Socket {
    std::vector<Core> cores;
    std::size_t at = 0;

    std::size_t left() const;
  };

  NodeCpu deal_one();
  void end_task();

  std::vector<Socket> sockets_;
  std::size_t at_ = 0;
  model::CpuDistribution order_;
  unsigned tasks_per_core_;
};

}  // namespace allot::step::affinity
