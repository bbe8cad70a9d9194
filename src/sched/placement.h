#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sched/node_fit.h"

namespace allot::sched {

// The most of a job that one node can take.
struct Offer {
  NodeIndex node = 0;
  Load most;
  std::uint32_t free_cpus = 0;
};

// What one node does take.
struct Part {
  NodeIndex node = 0;
  Load load;
};

// Chooses light nodes, and few of them. The offers come from `demand.candidates`, each node once, in the
// caller's order of preference, which is kept among equals. If any of their subsets would do, one is found,
// save where that is a knapsack too large to search (see docs/placement.md). The parts are sorted by node.
std::optional<std::vector<Part>> choose(const Demand& demand, const Inventory& inventory,
                                        std::span<const Offer> offers);

// False if any offers will do that include the required nodes, number from `fewest_nodes` to `max_nodes`,
// and add up to `tasks` and `job_gpus`. The caller may then stop gathering them.
bool weighs_all_offers(const Demand& demand);

// Whether an offer that holds all of the job is as good a choice as any, so that it may be passed alone even
// if the demand weighs all offers.
bool one_node_will_do(const Demand& demand);

// Gives the parts their CPUs and devices, out of those that are free now.
pb::Allocation allocate(const Demand& demand, const Inventory& inventory, const Usage& usage,
                        std::span<const Part> parts, std::span<const LicenseNeed> licenses);

// For a job that resumes: where others have taken its CPUs, it gets as many others, on the same sockets if it
// can. `usage` must leave out the job's own CPUs.
void reseat(pb::Allocation& allocation, const Inventory& inventory, const Usage& usage);

// Chooses among the offers of every allowed node. This is the plain search, which visits them all.
std::optional<std::vector<Part>> place(const Demand& demand, const Inventory& inventory, const Usage& usage,
                                       const NodeSet& allowed);

}  // namespace allot::sched
