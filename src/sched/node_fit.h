#pragma once

#include <cstdint>
#include <optional>

#include "sched/demand.h"

namespace allot::sched {

class CpuPicker;

// A part of a job, to go on one node.
struct Load {
  std::uint32_t tasks = 0;
  std::uint64_t job_gpus = 0;  // Its part of Demand::job_gpus.

  auto operator<=>(const Load&) const = default;
};

// With `sockets` there is enough of everything, but not on the cores and sockets where it must be.
enum class Shortage { none, cpus, memory, gres, sockets };

// How a demand fits one node. Taking less never makes a fit fail.
class NodeFit {
 public:
  // `taken` is the most that others use at any time in the job's window, and must outlive this. `concrete`
  // is for a start now, and adds the checks that need to know which cores and devices are free.
  NodeFit(const Demand& demand, const Inventory& inventory, NodeIndex node, const Amounts& taken,
          const NodeUsage* concrete = nullptr)
      : demand_(demand),
        bucket_(inventory.bucket_with(node)),
        node_(inventory.nodes()[node]),
        memory_(inventory.memory(node)),
        taken_(taken),
        concrete_(concrete) {}

  // On a node of the bucket that has this much memory.
  NodeFit(const Demand& demand, const Bucket& bucket, Mebibytes memory, const Amounts& taken)
      : demand_(demand), bucket_(bucket), node_(bucket.spec), memory_(memory), taken_(taken) {}

  Load least() const { return least_load(demand_); }
  Shortage shortage(Load load) const;
  bool depends_on_sockets() const;  // Otherwise the counts decide.

  // The most tasks and the most GPUs that the node can take. The two do not compete, so both fit at once.
  std::optional<Load> most() const;

  // What a load takes, by count and, if it fits and given `concrete`, by name.
  Amounts amounts(Load load) const;
  pb::NodeShare carve(Load load) const;

  // A CPU counts once for each job that could still share it.
  std::uint32_t free_cpus() const;
  const CpuLayout& layout() const { return bucket_.layout; }
  Mebibytes total_memory() const { return memory_; }

  // The parts of a load, and how much of one need the node has free.
  std::uint64_t cpus(Load load) const;
  Mebibytes memory(Load load) const;
  std::uint64_t amount(const GresNeed& need, Load load) const;
  std::uint64_t free_for(const GresNeed& need) const;

  static Load least_load(const Demand& demand) {
    return {demand.least_tasks_on_a_node(), std::min<std::uint64_t>(demand.job_gpus, 1)};
  }

 private:
  using Drawn = absl::InlinedVector<std::uint64_t, 8>;  // A count for each of the node's kinds of GRES.

  std::uint64_t gpus(Load load) const;
  std::uint32_t usable_threads() const;
  std::uint32_t cpu_step() const;
  std::uint64_t cpus_for(std::uint64_t tasks, std::uint64_t wanted) const;
  std::uint64_t free_gres(int kind) const;
  bool draw_gres(Load load, Drawn& drawn) const;
  Drawn gres_given(Load load) const;
  Mebibytes memory_given(Load load) const;

  bool binds_devices() const;
  bool fits_sockets(Load load) const;
  CpuPicker cpu_picker(Load load, const NodeUsage& used) const;

  const Demand& demand_;
  const Bucket& bucket_;
  const pb::NodeSpec& node_;  // For its name alone: the bucket's copy of the rest is in the cache.
  Mebibytes memory_;
  const Amounts& taken_;
  const NodeUsage* concrete_ = nullptr;
};

}  // namespace allot::sched
