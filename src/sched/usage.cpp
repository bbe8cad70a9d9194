// The books of what jobs hold: by count, and by CPU and device.

#include <algorithm>

#include "sched/inventory.h"

namespace allot::sched {
namespace {

// Calls `visit(kind, count, device)` for all that the share uses up of the node's GRES.
void for_each_gres_held(const pb::NodeSpec& node, const pb::NodeShare& share, const auto& visit) {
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

void mark_cpus(int sign, const CpuLayout& layout, const pb::NodeShare& share, NodeUsage& used,
               NodeUsage::PartitionCpus& own) {
  used.jobs_on_cpu.resize(layout.cpus);
  own.by_socket.resize(layout.sockets);
  own.total += sign * std::int64_t{share.cpus()};
  for (int range = 0; range + 1 < share.cpu_ranges_size(); range += 2) {
    const std::uint32_t end = std::min(share.cpu_ranges(range + 1), layout.cpus - 1) + 1;
    for (std::uint32_t cpu = share.cpu_ranges(range); cpu < end;) {
      const std::uint32_t socket = cpu / layout.per_socket;
      const std::uint32_t stop = std::min(end, (socket + 1) * layout.per_socket);
      own.by_socket[socket] += sign * static_cast<int>(stop - cpu);
      for (; cpu < stop; ++cpu) used.jobs_on_cpu[cpu] += sign;
    }
  }
}

void mark_gres(int sign, const pb::NodeSpec& node, const pb::NodeShare& share, NodeUsage& used) {
  for_each_gres_held(node, share, [&](int kind, std::uint64_t, std::optional<std::uint32_t> device) {
    if (!device) return;
    std::vector<std::uint32_t>& busy = used.devices[kind];
    if (sign > 0) {
      busy.push_back(*device);
    } else if (const auto found = std::ranges::find(busy, *device); found != busy.end()) {
      busy.erase(found);
    }
  });
}

}  // namespace

Amounts NodeUsage::seen_by(std::string_view partition) const {
  Amounts seen = amounts;
  if (const auto own = partition_cpus.find(partition); own != partition_cpus.end())
    seen.partition_cpus = own->second.total;
  return seen;
}

Amounts Inventory::amounts_of(NodeIndex node, const pb::NodeShare& share,
                              const pb::Allocation& allocation) const {
  const pb::NodeSpec& spec = bucket_with(node).spec;
  Amounts held{.memory_mib = static_cast<std::int64_t>(share.memory_mib())};
  (allocation.jobs_per_cpu() > 1 ? held.shared_cpus : held.cpus) = share.cpus();
  if (!share.gres().empty()) held.gres.resize(spec.gres_size());
  for_each_gres_held(spec, share, [&](int kind, std::uint64_t count, std::optional<std::uint32_t>) {
    held.gres[kind] += static_cast<std::int64_t>(count);
  });
  return held;
}

void Inventory::account(int sign, NodeUsage& used, NodeIndex node, const pb::NodeShare& share,
                        const pb::Allocation& allocation, std::string_view partition, Portion portion) const {
  Amounts held = amounts_of(node, share, allocation);
  if (portion != Portion::all_but_cpus) {
    used.amounts.add({.cpus = held.cpus, .shared_cpus = held.shared_cpus}, sign);
    auto own = used.partition_cpus.find(partition);
    if (own == used.partition_cpus.end()) own = used.partition_cpus.try_emplace(std::string(partition)).first;
    mark_cpus(sign, bucket_with(node).layout, share, used, own->second);
  }
  if (portion != Portion::cpus) {
    held.cpus = held.shared_cpus = 0;
    used.amounts.add(held, sign);
    mark_gres(sign, bucket_with(node).spec, share, used);
  }
}

void Inventory::account(int sign, Usage& usage, const pb::Allocation& allocation, std::string_view partition,
                        Portion portion) const {
  for (const pb::NodeShare& share : allocation.shares()) {
    if (const auto node = find_node(share.node()))
      account(sign, usage.nodes[*node], *node, share, allocation, partition, portion);
  }
  if (portion == Portion::cpus) return;
  for (const pb::Tres& license : allocation.licenses()) {
    if (const auto index = find_license(license.name())) {
      std::uint64_t& used = usage.licenses[*index];
      used = sign > 0 ? used + license.count() : used - license.count();
    }
  }
}

void Inventory::take(Usage& usage, const pb::Allocation& allocation, std::string_view partition,
                     Portion portion) const {
  account(1, usage, allocation, partition, portion);
}

void Inventory::give_back(Usage& usage, const pb::Allocation& allocation, std::string_view partition,
                          Portion portion) const {
  account(-1, usage, allocation, partition, portion);
}

void Inventory::give_back(NodeUsage& used, NodeIndex node, const pb::Allocation& allocation,
                          std::string_view partition, Portion portion) const {
  const auto share = std::ranges::find(allocation.shares(), nodes_[node].name(), &pb::NodeShare::node);
  account(-1, used, node, *share, allocation, partition, portion);
}

}  // namespace allot::sched
