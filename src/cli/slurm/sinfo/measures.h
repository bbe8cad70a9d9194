#pragma once

#include <optional>

#include "cli/slurm/sinfo/group.h"

// What the nodes of a line come to, for its columns and its JSON.
namespace allot::cli::sinfo {

using Line = const Group&;
using Node = const pb::NodeView&;

// Stands for all the nodes in a column where they agree.
Node first(Line line);

struct Range {
  std::optional<std::uint64_t> least;
  std::uint64_t most = 0;
};

using Measure = std::optional<std::uint64_t> (*)(Node);

Range range_of(Line line, Measure measure);
Range load_range(Line line);
Range free_memory_range(Line line);

template <auto kSize>
Range size_range(Line line) {
  return range_of(line, [](Node node) -> std::optional<std::uint64_t> { return (node.spec().*kSize)(); });
}

struct Tally {
  std::int64_t allocated = 0;
  std::int64_t idle = 0;
  std::int64_t other = 0;

  std::int64_t total() const { return allocated + idle + other; }
};

Tally tally_nodes(Line line);
Tally tally_cpus(Line line);

}  // namespace allot::cli::sinfo
