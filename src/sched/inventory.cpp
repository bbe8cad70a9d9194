// What the cluster has. What jobs hold of it is counted in usage.cpp.

#include "sched/inventory.h"

#include <algorithm>

namespace allot::sched {
namespace {

pb::NodeSpec without_identity(pb::NodeSpec node) {
  node.clear_name();
  node.clear_hostname();
  node.clear_address();
  node.clear_initial_state();
  node.clear_initial_reason();
  return node;
}

Mebibytes memory_for_jobs(const pb::NodeSpec& node) {
  return {node.memory_mib() - std::min(node.reserved_memory_mib(), node.memory_mib())};
}

// CPUs may count sockets, cores or threads, and sizes that disagree make one socket.
CpuLayout cpu_layout_of(const pb::NodeSpec& node) {
  CpuLayout layout{.cpus = std::max(node.cpus(), 1U), .sockets = std::max(node.sockets(), 1U)};
  if (layout.cpus % layout.sockets != 0) layout.sockets = 1;
  layout.per_socket = layout.cpus / layout.sockets;
  const std::uint32_t threads = std::max(node.threads_per_core(), 1U);
  if (layout.per_socket == std::uint64_t{node.cores_per_socket()} * threads) layout.per_core = threads;
  return layout;
}

Bucket bucket_like(pb::NodeSpec spec, NodeIndex example, NodeSet nodes) {
  Bucket bucket{.example = example,
                .nodes = std::move(nodes),
                .layout = cpu_layout_of(spec),
                .memory = memory_for_jobs(spec)};
  for (const pb::GresSpec& kind : spec.gres()) {
    if (kind.name() == "gpu" || !kind.files().empty()) bucket.devices += kind.count();
    if (!kind.near_sockets().empty()) bucket.has_affinity = true;
  }
  bucket.spec = std::move(spec);
  return bucket;
}

}  // namespace

Inventory::Inventory(std::vector<pb::NodeSpec> nodes, std::vector<model::License> licenses,
                     const pb::Topology& topology)
    : nodes_(std::move(nodes)), bucket_of_(nodes_.size()), licenses_(std::move(licenses)) {
  for (NodeIndex index = 0; index < nodes_.size(); ++index) {
    const pb::NodeSpec& node = nodes_[index];
    by_name_.emplace(node.name(), index);
    memory_.push_back(memory_for_jobs(node));
    for (const std::string& feature : node.features())
      by_feature_.try_emplace(feature, nodes_.size()).first->second.set(index);
    nothing_used_.nodes.emplace_back().devices.resize(node.gres_size());
  }
  nothing_used_.licenses.resize(licenses_.size());
  form_buckets();
  topology_ = Topology(topology, by_name_);
}

void Inventory::form_buckets() {
  std::unordered_map<std::string, std::size_t> numbers;
  for (NodeIndex index = 0; index < nodes_.size(); ++index) {
    pb::NodeSpec common = without_identity(nodes_[index]);
    const auto [entry, is_new] = numbers.try_emplace(common.SerializeAsString(), buckets_.size());
    if (is_new) buckets_.push_back(bucket_like(std::move(common), index, no_nodes()));
    buckets_[entry->second].nodes.set(index);
    buckets_[entry->second].members.push_back(index);
  }

  std::unordered_map<std::string_view, std::size_t> nodes_without;
  for (const auto& [feature, nodes] : by_feature_) nodes_without[feature] = nodes_.size() - nodes.count();
  std::ranges::sort(buckets_, {}, [&](const Bucket& bucket) {
    std::size_t rarity = 0;
    for (const std::string& feature : bucket.spec.features())
      rarity = std::max(rarity, nodes_without[feature]);
    return std::tuple(bucket.spec.weight(), bucket.devices, bucket.spec.gres_size(), bucket.memory, rarity,
                      bucket.example);
  });
  for (std::uint32_t number = 0; number < buckets_.size(); ++number) {
    for (const NodeIndex node : buckets_[number].members) bucket_of_[node] = number;
  }
}

std::optional<NodeIndex> Inventory::find_node(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

const NodeSet* Inventory::with_feature(std::string_view feature) const {
  const auto found = by_feature_.find(feature);
  return found == by_feature_.end() ? nullptr : &found->second;
}

std::optional<std::size_t> Inventory::find_license(std::string_view name) const {
  const auto found = std::ranges::find(licenses_, name, &model::License::name);
  if (found == licenses_.end()) return std::nullopt;
  return found - licenses_.begin();
}

void Inventory::set_license(std::size_t index, std::uint64_t count, std::uint64_t deficit) {
  licenses_[index].count = count;
  licenses_[index].deficit = deficit;
}

void Inventory::set_real_memory(NodeIndex node, Mebibytes size) {
  nodes_[node].set_memory_mib(size.count);
  memory_[node] = memory_for_jobs(nodes_[node]);
}

Amounts Inventory::capacity(NodeIndex node) const {
  const Bucket& bucket = bucket_with(node);
  Amounts all{.cpus = bucket.layout.cpus, .memory_mib = static_cast<std::int64_t>(memory(node).count)};
  for (const pb::GresSpec& kind : bucket.spec.gres())
    all.gres.push_back(static_cast<std::int64_t>(kind.count()));
  return all;
}

std::uint32_t first_device_index(const pb::NodeSpec& node, int kind) {
  std::uint32_t index = 0;
  for (int earlier = 0; earlier < kind; ++earlier) {
    if (node.gres(earlier).name() == node.gres(kind).name()) index += node.gres(earlier).files_size();
  }
  return index;
}

}  // namespace allot::sched
