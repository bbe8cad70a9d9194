#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cluster.pb.h"
#include "config/keys.h"
#include "config/node_index.h"

// Generic resources: a node's Gres key says how many, and gres.conf says which devices they are.
namespace allot::config {

inline constexpr std::size_t kDevicesPerLine = 1024;

Result<std::string> read_gres_name(std::string_view name);

// `name[:type][:no_consume][:count],...`
Result<Verdict> read_node_gres(pb::NodeSpec& node, std::string_view value);

// Gives each resource its devices and variables. `lines` is empty if there is no gres.conf.
void read_gres_conf(std::span<const Line> lines, const NodeIndex& index, std::span<pb::NodeSpec> nodes,
                    Findings& findings);

}  // namespace allot::config
