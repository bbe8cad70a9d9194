#pragma once

#include <optional>
#include <string>

#include "api/shape.h"
#include "model/asker.h"

namespace allot::api::slurm {

// They are asked for, written and forgotten a page at a time.
struct Nodes {
  model::Asker& controller;
  std::optional<std::string> names;  // A host list, all of which must exist. Absent: every node.
  bool with_future = false;
};

extern const Shape<Nodes> kNodesReply;

inline constexpr Schema kNodeStates = flags(
    "UNKNOWN|DOWN|IDLE|ALLOCATED|MIXED|FUTURE|COMPLETING|DRAIN|INVALID_REG|FAIL|MAINTENANCE|RESERVED|"
    "NOT_RESPONDING|PLANNED");

void write_node_state(const pb::NodeView& node, Out out);

}  // namespace allot::api::slurm
