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

// How a demand fits one node, as it is used now.
class NodeFit {
 public:
  NodeFit(const Demand& demand, const Inventory& inventory, const Usage& usage, NodeIndex node)
      : demand_(demand),
        spec_(inventory.nodes()[node]),
        memory_(inventory.memory(node)),
        used_(usage.nodes[node]) {}

  Load least() const {
    return {demand_.least_tasks_on_a_node(), std::min<std::uint64_t>(demand_.job_gpus, 1)};
  }
  Shortage shortage(Load load) const;

  // The most tasks and the most GPUs that the node can take. The two do not compete, so both fit at once.
  std::optional<Load> most() const;

  // What a load that fits is given.
  pb::NodeShare carve(Load load) const;

  std::uint32_t free_cpus() const;

 private:
  std::uint64_t amount(const GresNeed& need, Load load) const;
  std::uint64_t gpus(Load load) const;
  std::uint64_t cpus(Load load) const;
  Mebibytes memory(Load load) const;
  std::uint64_t free_gres(int kind) const;

  // How much to take of each of the node's kinds of GRES, if there is enough.
  std::optional<std::vector<std::uint64_t>> draw_gres(Load load) const;

  const Demand& demand_;
  const pb::NodeSpec& spec_;
  Mebibytes memory_;
  const NodeUsage& used_;
};

}  // namespace allot::sched
