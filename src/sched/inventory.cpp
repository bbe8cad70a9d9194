#include "sched/inventory.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace allot::sched {
namespace {

std::string likeness(const pb::NodeSpec& node) {
  pb::NodeSpec common = node;
  common.clear_name();
  common.clear_hostname();
  common.clear_address();
  common.clear_initial_state();
  common.clear_initial_reason();
  return common.SerializeAsString();
}

// Calls `visit(kind, count, indexes)` for each of the node's kinds of GRES that the share uses up some of.
void for_each_kind(const pb::NodeSpec& node, const pb::NodeShare& share, const auto& visit) {
  for (const pb::GresShare& held : share.gres()) {
    for (int kind = 0; kind < node.gres_size(); ++kind) {
      const pb::GresSpec& spec = node.gres(kind);
      if (spec.name() != held.name() || spec.no_consume()) continue;
      if (held.indexes().empty() && spec.type() == held.type()) {
        visit(kind, held.count(), std::nullopt);
        break;
      }
      const std::uint32_t first = first_device_index(node, kind);
      for (const std::uint32_t index : held.indexes()) {
        if (index >= first && index < first + spec.count()) visit(kind, 1, index);
      }
    }
  }
}

}  // namespace

Amounts NodeUsage::seen_by(const std::string& partition) const {
  Amounts seen = amounts;
  if (const auto own = partition_cpus.find(partition); own != partition_cpus.end())
    seen.partition_cpus = own->second;
  return seen;
}

Inventory::Inventory(std::vector<pb::NodeSpec> nodes, std::vector<model::License> licenses)
    : nodes_(std::move(nodes)), bucket_of_(nodes_.size()), licenses_(std::move(licenses)) {
  std::unordered_map<std::string, Bucket> alike;
  for (NodeIndex index = 0; index < nodes_.size(); ++index) {
    by_name_.emplace(nodes_[index].name(), index);
    const auto [entry, is_new] = alike.try_emplace(likeness(nodes_[index]));
    if (is_new) entry->second = {index, no_nodes()};
    entry->second.nodes.set(index);
    nothing_used_.nodes.emplace_back().devices.resize(nodes_[index].gres_size());
  }
  for (auto& entry : alike) buckets_.push_back(std::move(entry.second));
  std::ranges::sort(buckets_, {}, [&](const Bucket& bucket) {
    const pb::NodeSpec& node = nodes_[bucket.example];
    return std::tuple(node.weight(), node.gres_size(), node.memory_mib() / node.cpus(), bucket.example);
  });
  for (std::uint32_t number = 0; number < buckets_.size(); ++number) {
    const NodeSet& members = buckets_[number].nodes;
    for (auto node = members.find_first(); node != NodeSet::npos; node = members.find_next(node))
      bucket_of_[node] = number;
  }
  nothing_used_.licenses.resize(licenses_.size());
}

std::optional<NodeIndex> Inventory::find_node(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::size_t> Inventory::find_license(std::string_view name) const {
  const auto found = std::ranges::find(licenses_, name, &model::License::name);
  if (found == licenses_.end()) return std::nullopt;
  return found - licenses_.begin();
}

Mebibytes Inventory::memory(NodeIndex node) const {
  const pb::NodeSpec& spec = nodes_[node];
  return {spec.memory_mib() - std::min(spec.reserved_memory_mib(), spec.memory_mib())};
}

Amounts Inventory::capacity(NodeIndex node) const {
  Amounts all{.cpus = nodes_[node].cpus(), .memory_mib = static_cast<std::int64_t>(memory(node).count)};
  for (const pb::GresSpec& kind : nodes_[node].gres())
    all.gres.push_back(static_cast<std::int64_t>(kind.count()));
  return all;
}

Amounts Inventory::amounts_of(NodeIndex node, const pb::NodeShare& share,
                              const pb::Allocation& allocation) const {
  Amounts held{.memory_mib = static_cast<std::int64_t>(share.memory_mib())};
  (allocation.jobs_per_cpu() > 1 ? held.shared_cpus : held.cpus) = share.cpus();
  if (!share.gres().empty()) held.gres.resize(nodes_[node].gres_size());
  for_each_kind(nodes_[node], share, [&](int kind, std::uint64_t count, std::optional<std::uint32_t>) {
    held.gres[kind] += static_cast<std::int64_t>(count);
  });
  return held;
}

template <int kSign>
void Inventory::account(Usage& usage, const pb::Allocation& allocation, const std::string& partition,
                        Portion portion) const {
  for (const pb::NodeShare& share : allocation.shares()) {
    const auto index = find_node(share.node());
    if (!index) continue;
    NodeUsage& used = usage.nodes[*index];
    Amounts held = amounts_of(*index, share, allocation);
    if (portion == Portion::cpus) {
      used.amounts.add({.cpus = held.cpus, .shared_cpus = held.shared_cpus}, kSign);
      used.partition_cpus[partition] += kSign * std::int64_t{share.cpus()};
      continue;
    }
    held.cpus = held.shared_cpus = 0;
    used.amounts.add(held, kSign);
    for_each_kind(nodes_[*index], share, [&](int kind, std::uint64_t, std::optional<std::uint32_t> device) {
      if (!device) return;
      std::vector<std::uint32_t>& busy = used.devices[kind];
      if (kSign > 0) {
        busy.push_back(*device);
      } else if (const auto found = std::ranges::find(busy, *device); found != busy.end()) {
        busy.erase(found);
      }
    });
  }
  if (portion == Portion::cpus) return;
  for (const pb::Tres& license : allocation.licenses()) {
    if (const auto index = find_license(license.name())) usage.licenses[*index] += kSign * license.count();
  }
}

void Inventory::take(Usage& usage, const pb::Allocation& allocation, const std::string& partition,
                     Portion portion) const {
  account<1>(usage, allocation, partition, portion);
}

void Inventory::give_back(Usage& usage, const pb::Allocation& allocation, const std::string& partition,
                          Portion portion) const {
  account<-1>(usage, allocation, partition, portion);
}

std::uint32_t first_device_index(const pb::NodeSpec& node, int kind) {
  std::uint32_t index = 0;
  for (int earlier = 0; earlier < kind; ++earlier) {
    if (node.gres(earlier).name() == node.gres(kind).name()) index += node.gres(earlier).files_size();
  }
  return index;
}

}  // namespace allot::sched
