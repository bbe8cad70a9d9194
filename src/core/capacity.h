#pragma once

#include "core/state.h"

// What a whole node or partition has, and what all of it would be billed.
namespace allot::core {

// Its billing is that in the dearest of its partitions, or its CPUs if it is in none.
model::TresTotals whole_node(const State& state, sched::NodeIndex node);

// Without TRESBillingWeights in any partition, a node is given no billing.
void add_billing(const State& state, sched::NodeIndex node, pb::NodeView& view);

void add_capacity(const State& state, const sched::Partition& partition,
                  pb::ClusterView::PartitionView& view);

}  // namespace allot::core
