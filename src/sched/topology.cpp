#include "sched/topology.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/hostlist.h"

namespace allot::sched {
namespace {

std::vector<std::string> checked_names(const std::string& list) {
  return expand_hostlist(list).value_or(std::vector<std::string>{});
}

}  // namespace

Topology::Topology(const pb::Topology& declared,
                   const absl::flat_hash_map<std::string, std::size_t>& node_numbers)
    : unit_of_(node_numbers.size(), kOutside) {
  const auto add_unit = [&](const std::string& name, std::uint32_t level, const std::string& nodes) {
    const auto number = static_cast<std::uint32_t>(units_.size());
    units_.push_back({.name = name, .level = level});
    if (level > 0) return;
    for (const std::string& node : checked_names(nodes)) {
      const auto found = node_numbers.find(node);
      if (found != node_numbers.end()) unit_of_[found->second] = std::min(unit_of_[found->second], number);
    }
  };
  if (declared.blocks().empty()) {
    for (const auto& each : declared.switches()) add_unit(each.name(), each.level(), each.nodes());
    link_switches(declared);
  } else {
    for (const auto& block : declared.blocks()) add_unit(block.name(), 0, block.nodes());
    block_sizes_.assign(declared.block_sizes().begin(), declared.block_sizes().end());
  }
}

void Topology::link_switches(const pb::Topology& declared) {
  std::unordered_map<std::string, std::vector<std::uint32_t>> parents;
  std::map<std::pair<std::uint32_t, std::string_view>, std::uint32_t> first_to_reach;
  for (std::uint32_t number = 0; number < units_.size(); ++number) {
    const pb::Topology::Switch& each = declared.switches(static_cast<int>(number));
    for (const std::string& child : checked_names(each.switches())) parents[child].push_back(number);
    const auto [first, is_new] = first_to_reach.try_emplace({each.level(), each.nodes()}, number);
    units_[number].is_twin = !is_new;
    // Nodes count as their first leaf's, so that leaf must lead to all that its twins lead to.
    if (!is_new && each.level() == 0) parents[units_[first->second].name].push_back(number);
  }
  std::vector<std::uint32_t> last_reached_from(units_.size(), kOutside);
  for (std::uint32_t leaf = 0; leaf < units_.size(); ++leaf) {
    if (units_[leaf].level > 0) continue;
    std::vector<std::uint32_t>& above = units_[leaf].above;
    above.push_back(leaf);
    for (std::size_t next = 0; next < above.size(); ++next) {
      for (const std::uint32_t parent : parents[units_[above[next]].name]) {
        if (std::exchange(last_reached_from[parent], leaf) != leaf) above.push_back(parent);
      }
    }
  }
}

bool Topology::is_within(std::size_t node, std::uint32_t unit) const {
  const std::uint32_t own = unit_of(node);
  return own != kOutside && (own == unit || std::ranges::count(units_[own].above, unit) > 0);
}

Topology::Address Topology::address_of(std::optional<std::size_t> node, std::string_view name) const {
  Address address;
  if (const std::uint32_t own = node ? unit_of(*node) : kOutside; own != kOutside) {
    if (has_blocks()) address = {units_[own].name + '.', "block."};
    std::map<std::uint32_t, std::vector<std::string>, std::greater<>> by_level;
    for (const std::uint32_t unit : units_[own].above)
      by_level[units_[unit].level].push_back(units_[unit].name);
    for (auto& [level, names] : by_level) {
      address.path += fold_sorted_hostlist(std::move(names)) + '.';
      address.pattern += "switch.";
    }
  }
  address.path += name;
  address.pattern += "node";
  return address;
}

}  // namespace allot::sched
