#include "cli/slurm/sinfo/group.h"

#include <algorithm>
#include <unordered_map>

namespace allot::cli::sinfo {
namespace {

// Equal for two groups if they agree in every chosen column that has one of `traits`.
std::string likeness(const Group& group, const listing::Table<Group>& table, const listing::Layout& layout,
                     unsigned traits) {
  std::string key;
  for (const listing::Field& field : layout.fields) {
    if ((table.specs()[field.column].traits & traits) == 0) continue;
    const std::string text = table.cell(field.column, group).text();
    key.append(std::to_string(text.size())).append(":").append(text);
  }
  return key;
}

std::vector<Group> line_for_each_node(const std::vector<Group>& partitions) {
  std::vector<Group> lines;
  for (const Group& whole : partitions) {
    for (const pb::NodeView* node : whole.nodes)
      lines.push_back({whole.partition, whole.partition_place, {node}, whole.cluster});
  }
  return lines;
}

}  // namespace

std::vector<Group> regroup(const std::vector<Group>& partitions, const listing::Table<Group>& table,
                           const listing::Layout& layout, Grouping grouping) {
  if (grouping == Grouping::by_node) return line_for_each_node(partitions);
  const unsigned node_traits = kOfNode | (grouping == Grouping::exact ? kOfNodeIfExact : 0);
  const bool lists_partitions = (table.traits(layout.fields) & kNamesPartition) != 0;

  std::vector<Group> lines;
  std::unordered_map<std::string, std::size_t> line_of;
  for (const Group& whole : partitions) {
    const Group none{whole.partition, whole.partition_place, {}, whole.cluster};
    if (whole.nodes.empty() && lists_partitions) lines.push_back(none);
    const std::string partition_key = likeness(none, table, layout, kOfPartition);
    Group one = none;
    for (const pb::NodeView* node : whole.nodes) {
      one.nodes = {node};
      const auto [entry, fresh] =
          line_of.try_emplace(partition_key + likeness(one, table, layout, node_traits), lines.size());
      if (fresh) lines.push_back(none);
      lines[entry->second].nodes.push_back(node);
    }
  }
  for (Group& line : lines) {  // Partitions that share a line may share nodes.
    std::ranges::sort(line.nodes);
    line.nodes.erase(std::unique(line.nodes.begin(), line.nodes.end()), line.nodes.end());
  }
  return lines;
}

}  // namespace allot::cli::sinfo
