#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sched/inventory.h"

namespace allot::sched {

inline constexpr std::size_t kMostQuotas = 16;

// `ssd*2`: so many of a job's nodes must be among these. A node counts towards one quota only.
struct Quota {
  std::string text;
  NodeSet nodes;
  std::uint32_t count = 0;
};

// A --constraint, with its features looked up.
struct Constraint {
  NodeSet nodes;                      // Every node of the job is among these...
  std::vector<NodeSet> alternatives;  // ...and, for `[rack1|rack2]`, all are within one of these.
  std::vector<Quota> quotas;
};

// As in Slurm, `&` and `|` bind alike, from left to right. A feature that no node has is an error.
Result<Constraint> parse_constraint(std::string_view text, const Inventory& inventory);

// The nodes that could serve a job with this constraint.
Result<NodeSet> nodes_meeting(std::string_view constraint, const Inventory& inventory);

}  // namespace allot::sched
