#pragma once

#include <span>
#include <vector>

#include "cli/slurm/listing/table.h"
#include "cli/slurm/sinfo/roster.h"
#include "cli/slurm/view/node_view.h"

namespace allot::cli::sinfo {

// A line of the report: nodes that look alike in the chosen columns.
struct Group {
  const pb::Partition* partition = nullptr;  // The first that it was found in...
  std::size_t partition_place = 0;           // ...and where that was declared.
  std::vector<Roster::Kind> kinds;  // In the roster's order. None, for a partition with nothing to show.
  const pb::ClusterView* cluster = &pb::ClusterView::default_instance();
  std::string_view cluster_name = "N/A";  // Slurm knows it only with --clusters.
  std::string node_list;
};

// Traits of a column. One with none sums or lists the nodes.
inline constexpr unsigned kOfPartition = 1;    // Partitions that differ in it get lines of their own.
inline constexpr unsigned kOfNode = 2;         // So do nodes.
inline constexpr unsigned kOfNodeIfExact = 4;  // So do nodes with --exact; otherwise it shows their range.
inline constexpr unsigned kNamesPartition = 8;
inline constexpr unsigned kListsNodes = 16;

// More traits: what it reads of a node, besides the state. The first five are those of NodeQuery.Likeness.
inline constexpr unsigned kConfiguration = 1U << 8U;
inline constexpr unsigned kNotes = 1U << 9U;
inline constexpr unsigned kReservation = 1U << 10U;
inline constexpr unsigned kAllocatedCpus = 1U << 11U;
inline constexpr unsigned kAllocatedMemory = 1U << 12U;
inline constexpr unsigned kWholeNode = 1U << 13U;

std::span<const listing::Column<Group>> columns();

enum class Grouping { loose, exact, by_node };

// Asks for nodes by kind, if columns with these traits allow it.
pb::NodeQuery query_for(unsigned traits);

// Merges the nodes of `partitions`, each a group, into lines.
std::vector<Group> regroup(const Roster& roster, const std::vector<Group>& partitions,
                           const listing::Table<Group>& table, const listing::Layout& layout,
                           Grouping grouping);

// Gives each line its node_list, unless regroup() has.
void list_nodes(const Roster& roster, std::vector<Group>& lines);

}  // namespace allot::cli::sinfo
