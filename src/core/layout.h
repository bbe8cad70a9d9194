#pragma once

#include "core/state.h"

namespace allot::core {

// Builds a new scheduler for the present nodes and partitions, and enters every job in it. Jobs and node
// records outlast anything that the configuration no longer has.
void lay_out(State& state);

void save_partitions(State& state);

// Takes up stored edits if the partitions that they were made to are still the configured ones.
void restore_partitions(State& state, const pb::PartitionEdits& edits);

// Applies the State= of nodes that have no stored record, and starts counting silence.
void greet_nodes(State& state);

// Replaces the configuration, and with it what scontrol had changed in it.
void reconfigure(State& state, Site site);

}  // namespace allot::core
