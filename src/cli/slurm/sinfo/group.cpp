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

// For each kind of node, the places of the groups that have it.
std::vector<std::vector<std::size_t>> groups_by_kind(const Roster& roster, const std::vector<Group>& groups) {
  std::vector<std::vector<std::size_t>> places(roster.kinds().size());
  for (std::size_t place = 0; place < groups.size(); ++place) {
    for (const Roster::Kind& kind : groups[place].kinds) places[kind.place].push_back(place);
  }
  return places;
}

std::vector<Group> line_for_each_node(const Roster& roster, const std::vector<Group>& partitions) {
  std::vector<std::size_t> next_line;  // For each partition.
  std::size_t total = 0;
  for (const Group& whole : partitions) {
    next_line.push_back(total);
    for (const Roster::Kind& kind : whole.kinds) total += kind.count;
  }
  std::vector<Group> lines(total);
  const auto partitions_of = groups_by_kind(roster, partitions);
  roster.for_each_stretch([&](std::size_t kind, const NameRun& names) {
    const Roster::Kind one{roster.kinds()[kind].example, kind, 1};
    for (const std::size_t place : partitions_of[kind]) {
      const Group& whole = partitions[place];
      for (std::uint32_t node = 0; node < names.count; ++node) {
        Group& line =
            lines[next_line[place]++] = {whole.partition, whole.partition_place, {one}, whole.cluster};
        line.node_list = names.name(node);
      }
    }
  });
  return lines;
}

}  // namespace

pb::NodeQuery query_for(unsigned traits) {
  pb::NodeQuery query;
  if ((traits & kWholeNode) != 0) return query;
  pb::NodeQuery::Likeness& wanted = *query.mutable_likeness();
  wanted.set_configuration((traits & kConfiguration) != 0);
  wanted.set_notes((traits & kNotes) != 0);
  wanted.set_reservation((traits & kReservation) != 0);
  wanted.set_allocated_cpus((traits & kAllocatedCpus) != 0);
  wanted.set_allocated_memory((traits & kAllocatedMemory) != 0);
  return query;
}

std::vector<Group> regroup(const Roster& roster, const std::vector<Group>& partitions,
                           const listing::Table<Group>& table, const listing::Layout& layout,
                           Grouping grouping) {
  if (grouping == Grouping::by_node) return line_for_each_node(roster, partitions);
  const unsigned node_traits = kOfNode | (grouping == Grouping::exact ? kOfNodeIfExact : 0);
  const bool lists_partitions = (table.traits(layout.fields) & kNamesPartition) != 0;

  std::vector<Group> lines;
  std::unordered_map<std::string, std::size_t> line_of;
  for (const Group& whole : partitions) {
    const Group none{whole.partition, whole.partition_place, {}, whole.cluster};
    if (whole.kinds.empty() && lists_partitions) lines.push_back(none);
    const std::string partition_key = likeness(none, table, layout, kOfPartition);
    Group one = none;
    for (const Roster::Kind& kind : whole.kinds) {
      one.kinds = {kind};
      const auto [entry, fresh] =
          line_of.try_emplace(partition_key + likeness(one, table, layout, node_traits), lines.size());
      if (fresh) lines.push_back(none);
      lines[entry->second].kinds.push_back(kind);
    }
  }
  for (Group& line : lines) {  // Partitions that share a line may share nodes.
    std::ranges::sort(line.kinds, {}, &Roster::Kind::place);
    const auto repeats = std::ranges::unique(line.kinds, {}, &Roster::Kind::place);
    line.kinds.erase(repeats.begin(), repeats.end());
  }
  return lines;
}

void list_nodes(const Roster& roster, std::vector<Group>& lines) {
  if (lines.empty() || !lines[0].node_list.empty()) return;
  const auto lines_of = groups_by_kind(roster, lines);
  std::vector<HostFolder> folders(lines.size());
  roster.for_each_stretch([&](std::size_t kind, const NameRun& names) {
    for (const std::size_t line : lines_of[kind]) folders[line].add(names);
  });
  for (std::size_t line = 0; line < lines.size(); ++line)
    lines[line].node_list = std::move(folders[line]).finish();
}

}  // namespace allot::cli::sinfo
