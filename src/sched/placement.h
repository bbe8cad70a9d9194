#pragma once

#include <optional>

#include "sched/demand.h"

namespace allot::sched {

struct Placement {
  pb::Allocation allocation;
  NodeSet nodes;
};

// Places a demand on the `allowed` nodes, in three stages: gather what each node offers, choose among the
// offers, and spread the tasks over the chosen. Licences are included, and are the caller's to check.
std::optional<Placement> place(const Demand& demand, const Inventory& inventory, const Usage& usage,
                               const NodeSet& allowed);

// The first licence of which too few are free.
std::optional<pb::Reason> license_shortage(const Demand& demand, const Inventory& inventory,
                                           const Usage& usage);

}  // namespace allot::sched
