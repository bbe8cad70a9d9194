#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "cluster.pb.h"

namespace allot::config {

// Positions in a list of nodes, rising and without repeats.
using NodePositions = std::vector<std::size_t>;

// Finds nodes by the ways in which a line may name them. The nodes must outlive it and keep their names.
class NodeIndex {
 public:
  explicit NodeIndex(std::span<const pb::NodeSpec> nodes);

  std::size_t size() const { return nodes_.size(); }
  std::optional<std::size_t> find(std::string_view name) const;
  NodePositions with_feature(std::string_view feature) const;
  Result<> add_set(std::string_view name, NodePositions members);

  // A host list, whose items may also be ALL, a node set or `feature{NAME}`.
  Result<NodePositions> resolve(std::string_view list) const;

  std::string fold(const NodePositions& positions) const;

 private:
  std::span<const pb::NodeSpec> nodes_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
  std::map<std::string, NodePositions, std::less<>> sets_;
};

}  // namespace allot::config
