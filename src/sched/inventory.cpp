#include "sched/inventory.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace allot::sched {
namespace {

// All that Demand's filters and the order of placement look at.
std::string likeness(const pb::NodeSpec& node) {
  return fmt::format("{:010} {} {} {} {} {}", node.weight(), node.sockets(), node.cores_per_socket(),
                     node.threads_per_core(), node.tmp_disk_mib(), join(node.features()));
}

template <int kSign, typename Amount>
void adjust(Amount& total, Amount change) {
  total = kSign > 0 ? total + change : total - change;
}

template <int kSign>
void account_gres(const pb::NodeSpec& node, NodeUsage& usage, const pb::GresShare& share) {
  for (int kind = 0; kind < node.gres_size(); ++kind) {
    const pb::GresSpec& spec = node.gres(kind);
    if (spec.name() != share.name() || spec.no_consume()) continue;
    NodeUsage::Gres& used = usage.gres[kind];
    if (share.indexes().empty() && spec.type() == share.type())
      return adjust<kSign>(used.count, share.count());
    const std::uint32_t first = first_device_index(node, kind);
    for (const std::uint32_t index : share.indexes()) {
      if (index < first || index >= first + spec.count()) continue;
      adjust<kSign>(used.count, std::uint64_t{1});
      if constexpr (kSign > 0) {
        used.indexes.push_back(index);
      } else {
        std::erase(used.indexes, index);
      }
    }
  }
}

}  // namespace

Inventory::Inventory(std::vector<pb::NodeSpec> nodes, std::vector<model::License> licenses)
    : nodes_(std::move(nodes)), licenses_(std::move(licenses)) {
  std::map<std::string, Bucket> alike;
  for (NodeIndex index = 0; index < nodes_.size(); ++index) {
    by_name_.emplace(nodes_[index].name(), index);
    const auto [entry, is_new] = alike.try_emplace(likeness(nodes_[index]));
    if (is_new) entry->second = {index, no_nodes()};
    entry->second.nodes.set(index);
    nothing_used_.nodes.emplace_back().gres.resize(nodes_[index].gres_size());
  }
  for (auto& entry : alike) buckets_.push_back(std::move(entry.second));
  std::ranges::sort(buckets_, {}, [&](const Bucket& bucket) {
    return std::pair(nodes_[bucket.example].weight(), bucket.example);
  });
  nothing_used_.open = ~no_nodes();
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

template <int kSign>
void Inventory::account(Usage& usage, const pb::Allocation& allocation, const std::string& partition,
                        Portion portion) const {
  for (const pb::NodeShare& share : allocation.shares()) {
    const auto index = find_node(share.node());
    if (!index) continue;
    NodeUsage& used = usage.nodes[*index];
    if (portion == Portion::cpus) {
      adjust<kSign>(used.cpus, share.cpus());
      adjust<kSign>(used.partition_cpus[partition], share.cpus());
      usage.open[*index] = used.cpus < nodes_[*index].cpus();
    } else {
      adjust<kSign>(used.memory, Mebibytes{share.memory_mib()});
      for (const pb::GresShare& gres : share.gres()) account_gres<kSign>(nodes_[*index], used, gres);
    }
  }
  if (portion == Portion::cpus) return;
  for (const pb::Tres& license : allocation.licenses()) {
    if (const auto index = find_license(license.name()))
      adjust<kSign>(usage.licenses[*index], license.count());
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
