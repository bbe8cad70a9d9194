#pragma once

#include "sched/step_room.h"

namespace allot::sched {

// A step's request within its job, with names looked up and every default applied. Nodes are named by their
// places in the job's allocation.
struct StepDemand {
  StepNeed need;
  std::vector<std::size_t> candidates;  // The required ones come first.
  std::size_t required = 0;
  std::size_t min_nodes = 1;
  std::size_t max_nodes = 1;
  std::size_t best_nodes = 1;  // It takes more only if it must, and fewer only if it cannot have as many.

  std::uint32_t tasks = 0;           // 0: `tasks_per_node` on each node.
  std::uint32_t tasks_per_node = 1;  // With `tasks`, the most on a node.
  bool packs = false;
  std::vector<std::size_t> node_of_rank;  // Only for the arbitrary distribution.
};

bool names_gres(const pb::Resources& asked);

// Fails if the request contradicts itself, or names what the job does not have.
Result<StepDemand> resolve_step(const pb::StepRequest& request, const pb::Resources& job,
                                const pb::Allocation& allocation, const Inventory& inventory,
                                const model::Settings& settings);

}  // namespace allot::sched
