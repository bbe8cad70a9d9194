#include "config/node_index.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/hostlist.h"
#include "base/text.h"

namespace allot::config {

NodeIndex::NodeIndex(std::span<const pb::NodeSpec> nodes) : nodes_(nodes) {
  by_name_.reserve(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) by_name_.emplace(nodes[i].name(), i);
}

std::optional<std::size_t> NodeIndex::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

NodePositions NodeIndex::with_feature(std::string_view feature) const {
  NodePositions positions;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const auto& features = nodes_[i].features();
    if (std::find(features.begin(), features.end(), feature) != features.end()) positions.push_back(i);
  }
  return positions;
}

Result<> NodeIndex::add_set(std::string_view name, NodePositions members) {
  if (find(name) || equals_any_case(name, "ALL") || !sets_.emplace(name, std::move(members)).second) {
    return fail("the name {} is taken", name);
  }
  return {};
}

Result<NodePositions> NodeIndex::resolve(std::string_view list) const {
  constexpr std::string_view kFeature = "feature{";
  ALLOT_ASSIGN(const std::vector<std::string> names, expand_hostlist(list));
  NodePositions positions;
  std::set<std::string_view> groups;
  std::vector<std::string> unknown;
  for (const std::string_view name : names) {
    if (const auto position = find(name)) {
      positions.push_back(*position);
      continue;
    }
    if (!groups.insert(name).second) continue;
    NodePositions members;
    if (const auto set = sets_.find(name); set != sets_.end()) {
      members = set->second;
    } else if (equals_any_case(name, "ALL")) {
      members.resize(nodes_.size());
      std::iota(members.begin(), members.end(), 0);
    } else if (name.starts_with(kFeature) && name.ends_with('}')) {
      members = with_feature(name.substr(kFeature.size(), name.size() - kFeature.size() - 1));
    } else {
      unknown.emplace_back(name);
    }
    positions.insert(positions.end(), members.begin(), members.end());
  }
  if (!unknown.empty()) {
    return fail(Fault::invalid_node_name, "no NodeName line declares {:.200}", fold_hostlist(unknown));
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

std::string NodeIndex::fold(const NodePositions& positions) const {
  std::vector<std::string> names;
  names.reserve(positions.size());
  for (const std::size_t position : positions) names.push_back(nodes_[position].name());
  return fold_hostlist(names);
}

}  // namespace allot::config
