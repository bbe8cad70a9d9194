#pragma once

#include <span>

#include "base/result.h"
#include "cluster.pb.h"

namespace allot::config {

// Applies one of slurm.conf's partition keys, as `scontrol create` and `update` do; `Nodes+` and `Nodes-`
// add and remove. A key that is not supported fails. Does no I/O.
Result<> edit_partition(pb::Partition& partition, const pb::Setting& setting,
                        std::span<const pb::NodeSpec> nodes);

}  // namespace allot::config
