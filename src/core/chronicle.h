#pragma once

#include "core/state.h"

// What history needs in order to say how much of the machine there was to use.
namespace allot::core {

// To be called when the nodes, their partitions or the licences may have changed.
void chronicle_inventory(State& state);

// The inventory, and every node's and reservation's record: history may be newer than they are.
void chronicle_everything(State& state);

}  // namespace allot::core
