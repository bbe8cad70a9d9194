#pragma once

#include <optional>

#include "sched/demand.h"

namespace allot::sched {

// What keeps a request out of a partition even when all of its nodes are idle.
struct Obstacle {
  enum class Kind {
    impossible,  // Refused at submission.
    limit,       // Refused only under EnforcePartLimits.
    closed,      // The partition is not up.
  };

  Kind kind = Kind::impossible;
  pb::Reason reason;  // For a job that waits...
  Error refusal;      // ...and for one that is refused.
};

Obstacle impossible_because(const Error& error);

// Also narrows the demand to the partition's MaxNodes, and finds its fewest nodes.
std::optional<Obstacle> admit_size(Demand& demand, const Partition& partition, const Inventory& inventory,
                                   const model::Settings& settings);

// Whether it would fit these nodes if they were idle. The cost follows the job's size, not the cluster's.
bool fits_idle_nodes(const Demand& demand, const Inventory& inventory, const NodeSet& nodes);

// The time limit, against the most that the partition allows this job, and the partition's state.
std::optional<Obstacle> admit_time(std::uint32_t minutes, std::uint32_t most, const Partition& partition);

}  // namespace allot::sched
