#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "cluster.pb.h"
#include "config/node_index.h"
#include "config/syntax.h"

namespace allot::config {

bool is_node_key(std::string_view key);

// The nodes of these NodeName lines, in natural order of their names.
std::vector<pb::NodeSpec> read_nodes(std::span<const Line> lines, Findings& findings);

void read_node_set(const Line& line, NodeIndex& index, Findings& findings);
void read_down_nodes(const Line& line, const NodeIndex& index, std::span<pb::NodeSpec> nodes,
                     Findings& findings);

}  // namespace allot::config
