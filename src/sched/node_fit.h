#pragma once

#include <cstdint>
#include <optional>

#include "sched/demand.h"

namespace allot::sched {

// A part of a job, to go on one node.
struct Load {
  std::uint32_t tasks = 0;
  std::uint64_t job_gpus = 0;  // Its part of Demand::job_gpus.
};

enum class Shortage { none, cpus, memory, gres };

// How a demand fits one node. Taking less never makes a fit fail.
class NodeFit {
 public:
  // `taken` is the most that others use at any time in the job's window, and must outlive this. `concrete`
  // is for a start now, and adds the checks that need to know which cores and devices are free.
  NodeFit(const Demand& demand, const Inventory& inventory, NodeIndex node, const Amounts& taken,
          const NodeUsage* concrete = nullptr)
      : demand_(demand),
        spec_(inventory.nodes()[node]),
        memory_(inventory.memory(node)),
        taken_(taken),
        concrete_(concrete) {}

  Load least() const {
    return {demand_.least_tasks_on_a_node(), std::min<std::uint64_t>(demand_.job_gpus, 1)};
  }
  Shortage shortage(Load load) const;

  // The most tasks and the most GPUs that the node can take. The two do not compete, so both fit at once.
  std::optional<Load> most() const;

  // What a load that fits takes, by count and, given `concrete`, by name.
  Amounts amounts(Load load) const;
  pb::NodeShare carve(Load load) const;

  std::uint32_t free_cpus() const;

 private:
  std::uint64_t amount(const GresNeed& need, Load load) const;
  std::uint64_t gpus(Load load) const;
  std::uint64_t cpus(Load load) const;
  Mebibytes memory(Load load) const;
  std::uint64_t free_gres(int kind) const;

  // How much to take of each of the node's kinds of GRES, if there is enough.
  using Drawn = absl::InlinedVector<std::uint64_t, 8>;
  std::optional<Drawn> draw_gres(Load load) const;

  const Demand& demand_;
  const pb::NodeSpec& spec_;
  Mebibytes memory_;
  const Amounts& taken_;
  const NodeUsage* concrete_;
};

}  // namespace allot::sched
