#include "cli/slurm/sinfo/measures.h"

#include <algorithm>

namespace allot::cli::sinfo {
namespace {

using view::NodeState;

bool in_service(const NodeState& state) {
  using enum NodeState::Base;
  return !state.drain && state.base != down && state.base != unknown && state.base != future;
}

}  // namespace

Node first(Line line) {
  return line.kinds.empty() ? pb::NodeView::default_instance() : *line.kinds.front().example;
}

Range range_of(Line line, Measure measure) {
  Range range;
  for (const Roster::Kind& kind : line.kinds) {
    const auto amount = measure(*kind.example);
    if (!amount) continue;
    range = {std::min(range.least.value_or(*amount), *amount), std::max(range.most, *amount)};
  }
  return range;
}

Range load_range(Line line) {
  return range_of(line, [](Node node) -> std::optional<std::uint64_t> {
    return node.has_load() ? std::optional(node.load().cpu_load_hundredths()) : std::nullopt;
  });
}

Range free_memory_range(Line line) {
  return range_of(line, [](Node node) {
    return node.has_load() ? std::optional(node.load().free_memory_mib()) : std::nullopt;
  });
}

Tally tally_nodes(Line line) {
  Tally tally;
  for (const Roster::Kind& kind : line.kinds) {
    const NodeState state = NodeState::of(*kind.example);
    std::int64_t& at_rest = in_service(state) ? tally.idle : tally.other;
    (state.busy() ? tally.allocated : at_rest) += kind.count;
  }
  return tally;
}

Tally tally_cpus(Line line) {
  Tally tally;
  for (const Roster::Kind& kind : line.kinds) {
    Node node = *kind.example;
    const std::int64_t used = std::min(node.allocated_cpus(), node.spec().cpus());
    tally.allocated += used * kind.count;
    (in_service(NodeState::of(node)) ? tally.idle : tally.other) += (node.spec().cpus() - used) * kind.count;
  }
  return tally;
}

}  // namespace allot::cli::sinfo
