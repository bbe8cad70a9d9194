#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "cluster.pb.h"

namespace allot::sched {

// The network's shape, with names looked up. A unit is a switch or a base block, numbered as declared.
class Topology {
 public:
  static constexpr std::uint32_t kOutside = UINT32_MAX;  // The unit of a node that topology.conf leaves out.

  struct Unit {
    std::string name;
    std::uint32_t level = 0;
    std::vector<std::uint32_t> above;  // For a leaf switch: itself, and every switch that it is below.
    bool is_twin = false;              // An earlier switch of its level has the same nodes below it.
  };

  Topology() = default;
  Topology(const pb::Topology& declared, const absl::flat_hash_map<std::string, std::size_t>& node_numbers);

  bool is_tree() const { return !units_.empty() && block_sizes_.empty(); }
  bool has_blocks() const { return !block_sizes_.empty(); }
  const std::vector<std::uint32_t>& block_sizes() const { return block_sizes_; }

  const std::vector<Unit>& units() const { return units_; }

  // The node's leaf switch or base block.
  std::uint32_t unit_of(std::size_t node) const { return units_.empty() ? kOutside : unit_of_[node]; }
  bool is_within(std::size_t node, std::uint32_t unit) const;

  // `spine.leaf2.n5` and `switch.switch.node`.
  struct Address {
    std::string path;
    std::string pattern;
  };
  Address address_of(std::optional<std::size_t> node, std::string_view name) const;

 private:
  void link_switches(const pb::Topology& declared);

  std::vector<Unit> units_;
  std::vector<std::uint32_t> unit_of_;
  std::vector<std::uint32_t> block_sizes_;
};

}  // namespace allot::sched
