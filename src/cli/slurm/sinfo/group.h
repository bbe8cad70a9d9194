#pragma once

#include <span>
#include <vector>

#include "cli/slurm/listing/table.h"
#include "cli/slurm/view/node_view.h"

namespace allot::cli::sinfo {

// A line of the report: nodes that look alike in the chosen columns.
struct Group {
  const pb::Partition* partition = nullptr;  // The first that it was found in...
  std::size_t partition_place = 0;           // ...and where that was declared.
  std::vector<const pb::NodeView*> nodes;    // In natural order. None, for a partition with nothing to show.
  const pb::ClusterView* cluster = &pb::ClusterView::default_instance();
  std::string_view cluster_name = "N/A";  // Slurm knows it only with --clusters.
};

// Traits of a column. One with none sums or lists the nodes.
inline constexpr unsigned kOfPartition = 1;    // Partitions that differ in it get lines of their own.
inline constexpr unsigned kOfNode = 2;         // So do nodes.
inline constexpr unsigned kOfNodeIfExact = 4;  // So do nodes with --exact; otherwise it shows their range.
inline constexpr unsigned kNamesPartition = 8;

std::span<const listing::Column<Group>> columns();

enum class Grouping { loose, exact, by_node };

// Merges the nodes of `partitions`, each a group, into lines. The nodes must lie in one array, in natural
// order.
std::vector<Group> regroup(const std::vector<Group>& partitions, const listing::Table<Group>& table,
                           const listing::Layout& layout, Grouping grouping);

}  // namespace allot::cli::sinfo
