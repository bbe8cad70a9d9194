#include "sched/free_index.h"

#include <map>

namespace allot::sched {

FreeIndex::FreeIndex(const Inventory& inventory, std::span<const Partition> partitions)
    : listings_(inventory.nodes().size()) {
  std::map<std::pair<std::uint32_t, std::vector<bool>>, std::vector<std::uint32_t>> alike;
  for (NodeIndex node = 0; node < listings_.size(); ++node) {
    std::vector<bool> memberships;
    memberships.reserve(partitions.size());
    for (const Partition& partition : partitions) memberships.push_back(partition.nodes[node]);
    alike[{inventory.bucket_of(node), std::move(memberships)}].push_back(static_cast<std::uint32_t>(node));
  }
  for (auto& [likeness, nodes] : alike) groups_.push_back({std::move(nodes)});
  std::ranges::sort(groups_, {}, [&](const Group& group) {
    return std::pair(inventory.bucket_of(group.nodes[0]), group.nodes[0]);
  });
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    for (const std::uint32_t node : groups_[group].nodes) listings_[node].group = group;
  }
}

void FreeIndex::set_free(NodeIndex node, Room room) {
  Listing& listing = listings_[node];
  auto& open = groups_[listing.group].open;
  const auto number = static_cast<std::uint32_t>(node);
  if (listing.room.cpus > 0) open.erase({listing.room, number});
  listing.room = room;
  if (room.cpus > 0) open.emplace(room, number);
}

}  // namespace allot::sched
