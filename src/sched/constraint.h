#pragma once

#include <string_view>

#include "base/result.h"
#include "sched/inventory.h"

namespace allot::sched {

// The nodes whose features satisfy a --constraint of names, `&`, `|` and parentheses. As in Slurm, the two
// operators bind alike, from left to right. A feature that no node has is an error.
Result<NodeSet> nodes_meeting(std::string_view constraint, const Inventory& inventory);

}  // namespace allot::sched
