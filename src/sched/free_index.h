#pragma once

#include <optional>
#include <span>
#include <vector>

#include <absl/container/btree_set.h>

#include "sched/demand.h"
#include "sched/room.h"

namespace allot::sched {

// The usable nodes that have CPUs free now, ordered so that the fullest that would do is found first.
class FreeIndex {
 public:
  // Nodes of one bucket that are in the same partitions.
  struct Group {
    std::vector<std::uint32_t> nodes;
    absl::btree_set<std::pair<Room, std::uint32_t>> open;
  };

  FreeIndex(const Inventory& inventory, std::span<const Partition> partitions);

  std::span<const Group> groups() const { return groups_; }  // In the order of their buckets.

  void set_free(NodeIndex node, Room room);

  // Calls `visit` with each node that has `wanted` free, until it returns true. Returns whether it did.
  static bool find(const Group& group, const Room& wanted, const auto& visit) {
    const auto& open = group.open;
    for (auto entry = open.lower_bound({wanted, 0}); entry != open.end();) {
      const Room& room = entry->first;
      if (room.cpus < wanted.cpus || room.memory_mib < wanted.memory_mib) {
        entry = open.lower_bound({{room.gpus, std::max(room.cpus, wanted.cpus), wanted.memory_mib}, 0});
      } else if (visit(NodeIndex{(entry++)->second})) {
        return true;
      }
    }
    return false;
  }

 private:
  struct Listing {
    std::size_t group = 0;
    Room room;
  };

  std::vector<Group> groups_;
  std::vector<Listing> listings_;  // By node.
};

}  // namespace allot::sched
