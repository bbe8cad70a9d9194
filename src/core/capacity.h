#pragma once

#include "core/state.h"

// What a whole node or partition has, and what all of it would be billed.
namespace allot::core {

// The view must name the node's partitions. Without TRESBillingWeights in any, it is given no billing.
void add_billing(const State& state, sched::NodeIndex node, pb::NodeView& view);

void add_capacity(const State& state, const sched::Partition& partition,
                  pb::ClusterView::PartitionView& view);

}  // namespace allot::core
