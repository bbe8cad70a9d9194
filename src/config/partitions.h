#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "config/node_index.h"
#include "config/syntax.h"
#include "model/config.h"

namespace allot::config {

bool is_partition_key(std::string_view key);

// The partitions of these PartitionName lines, in the order declared.
std::vector<pb::Partition> read_partitions(std::span<const Line> lines, const NodeIndex& index,
                                           const model::Settings& settings, Findings& findings);

}  // namespace allot::config
