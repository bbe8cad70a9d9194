// `choose` narrows in stages: how many nodes, how heavy, with which features, and how they lie. Then it
// spreads the tasks and GPUs over them.

#include "sched/placement.h"

#include <algorithm>
#include <numeric>

#include "sched/cpu_picker.h"
#include "sched/selection.h"

namespace allot::sched {
namespace selection {
namespace {

// How many jobs deep the busiest of a sharing job's CPUs would be.
std::uint64_t sharing_depth(const Demand& demand, const Inventory& inventory, const Offer& offer) {
  if (demand.jobs_per_cpu == 1) return 0;
  const Amounts idle;
  const NodeFit fit(demand, inventory, offer.node, idle);
  const std::uint64_t held = fit.free_cpus() - std::min(fit.free_cpus(), offer.free_cpus);
  return divide_up<std::uint64_t>(held + fit.cpus(fit.least()),
                                  inventory.bucket_with(offer.node).layout.cpus);
}

// The bids in order of preference. None counts for more than the job's other nodes would leave to it.
Bids rank_offers(const Demand& demand, const Inventory& inventory, std::span<const Offer> offers) {
  const Load least = NodeFit::least_load(demand);
  const std::int64_t others = demand.min_nodes - 1;
  const std::int64_t most_tasks = std::max<std::int64_t>(demand.tasks - others * least.tasks, 0);
  const std::int64_t most_gpus =
      std::max<std::int64_t>(static_cast<std::int64_t>(demand.job_gpus) - others, 0);

  using Key = std::tuple<bool, std::uint32_t, std::uint32_t, bool, std::uint32_t, std::uint32_t,
                         std::uint32_t, std::uint32_t>;
  std::vector<std::pair<Key, Bid>> ranked;
  ranked.reserve(offers.size());
  for (const Offer& offer : offers) {
    const Bucket& bucket = inventory.bucket_with(offer.node);
    Bid bid{.node = static_cast<std::uint32_t>(offer.node),
            .rank = static_cast<std::uint32_t>(ranked.size()),
            .tasks = static_cast<std::uint32_t>(std::min<std::int64_t>(offer.most.tasks, most_tasks)),
            .gpus = static_cast<std::uint32_t>(std::min<std::uint64_t>(offer.most.job_gpus, most_gpus)),
            .weight = bucket.spec.weight(),
            .is_required = demand.required_count > 0 && demand.required[offer.node]};
    for (std::size_t quota = 0; quota < demand.quotas.size(); ++quota)
      bid.quotas |= demand.quotas[quota].nodes[offer.node] ? 1U << quota : 0;
    const bool wastes_devices = bucket.devices > 0 && demand.gres.empty();
    const std::uint32_t idleness = demand.least_loaded_first ? offer.free_cpus : 0;
    ranked.emplace_back(Key(!bid.is_required, sharing_depth(demand, inventory, offer), bid.weight,
                            wastes_devices, ~idleness, ~bid.gpus, ~bid.tasks, bid.rank),
                        bid);
  }
  const auto key = &std::pair<Key, Bid>::first;
  if (!std::ranges::is_sorted(ranked, {}, key)) std::ranges::sort(ranked, {}, key);
  Bids bids;
  bids.reserve(ranked.size());
  for (const auto& entry : ranked) bids.push_back(entry.second);
  return bids;
}

Bids only(std::span<const Bid> bids, const auto& keeps) {
  Bids kept;
  std::ranges::copy_if(bids, std::back_inserter(kept), keeps);
  return kept;
}

class Chooser {
 public:
  Chooser(const Demand& demand, const Topology& topology) : demand_(demand), topology_(topology) {}

  // Asking for at least so many nodes only gets harder as the number grows, so bisection finds the most.
  std::optional<Bids> by_size(const Bids& bids) const {
    Goal goal{.need = {demand_.min_nodes, demand_.tasks, static_cast<std::int64_t>(demand_.job_gpus),
                       demand_.required_count},
              .most_nodes = demand_.max_nodes,
              .sizes = demand_.node_counts,
              .quotas = demand_.quotas,
              .ends_tightly = demand_.arrangement == Arrangement::any && !demand_.least_loaded_first &&
                              demand_.jobs_per_cpu == 1};
    auto best = by_weight(bids, goal);
    if (!best || !demand_.as_many_nodes_as_free) return best;
    std::int64_t most = *goal.largest_size(std::ssize(bids));
    for (goal.need.nodes = most; std::ssize(*best) < most;
         goal.need.nodes = (std::ssize(*best) + most + 1) / 2) {
      if (auto larger = by_weight(bids, goal)) {
        best = std::move(larger);
      } else {
        most = goal.need.nodes - 1;
      }
    }
    return best;
  }

 private:
  // Uses no heavier node than it must.
  std::optional<Bids> by_weight(const Bids& bids, const Goal& goal) const {
    if (demand_.arrangement == Arrangement::any && demand_.alternatives.empty()) {
      if (auto chosen = take_first(bids, goal)) return chosen;
    }
    auto best = by_features(bids, goal);
    if (!best) return std::nullopt;
    std::vector<std::uint32_t> weights;
    for (const Bid& bid : bids) {
      if (!bid.is_required && (weights.empty() || weights.back() != bid.weight))
        weights.push_back(bid.weight);
    }
    if (weights.size() < 2) return best;
    std::ranges::sort(weights);
    const auto up_to = [&](std::uint32_t weight) {
      return only(bids, [&](const Bid& bid) { return bid.is_required || bid.weight <= weight; });
    };
    const auto enough = std::partition_point(weights.begin(), weights.end() - 1, [&](std::uint32_t weight) {
      auto lighter = by_features(up_to(weight), goal);
      const bool is_too_light = !lighter;
      if (lighter) best = std::move(lighter);
      return is_too_light;
    });
    if (demand_.arrangement != Arrangement::tree || *enough == weights.front()) return best;
    auto chosen = with_all_lighter(up_to(*enough), goal, *enough);
    return chosen ? chosen : best;
  }

  // Weight comes before a tree: the job takes every lighter node, if it can, and the switches decide the
  // rest.
  std::optional<Bids> with_all_lighter(Bids bids, Goal goal, std::uint32_t weight) const {
    for (Bid& bid : bids) bid.is_required = bid.is_required || bid.weight < weight;
    std::ranges::stable_partition(bids, &Bid::is_required);
    goal.need.required = worth_of(bids).required;
    return by_features(bids, goal);
  }

  std::optional<Bids> by_features(const Bids& bids, const Goal& goal) const {
    if (demand_.alternatives.empty()) return by_arrangement(bids, goal);
    for (const NodeSet& nodes : demand_.alternatives) {
      if (auto chosen = by_arrangement(only(bids, [&](const Bid& bid) { return nodes[bid.node]; }), goal))
        return chosen;
    }
    return std::nullopt;
  }

  std::optional<Bids> by_arrangement(const Bids& bids, const Goal& goal) const {
    if (!worth_of(bids).covers(goal.need)) return std::nullopt;
    switch (demand_.arrangement) {
      case Arrangement::contiguous: return in_a_row(bids, goal);
      case Arrangement::tree:
        return in_tree(bids, goal, topology_, demand_.switches > 0 ? demand_.switches : SIZE_MAX);
      case Arrangement::blocks: return in_blocks(bids, goal, topology_, demand_.segment_nodes);
      case Arrangement::any: break;
    }
    return anywhere(bids, goal);
  }

  const Demand& demand_;
  const Topology& topology_;
};

// How much of something one node may get.
struct Portions {
  std::uint64_t least = 1;
  std::uint64_t most = 1;
};

// Every node gets its least, and the rest fills the nodes in order, or as evenly as their room allows.
void deal(std::span<const Portions> nodes, std::uint64_t total, bool evenly, const auto& give) {
  const auto sum_up_to = [&](std::uint64_t level) {
    std::uint64_t sum = 0;
    for (const Portions& node : nodes) sum += std::clamp(level, node.least, node.most);
    return sum;
  };
  std::uint64_t level = 1;  // What every node gets that has the room.
  for (std::uint64_t too_high = total + 1; evenly && level + 1 < too_high;) {
    const std::uint64_t middle = std::midpoint(level, too_high);
    (sum_up_to(middle) <= total ? level : too_high) = middle;
  }
  std::uint64_t spare = total - sum_up_to(level);
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    const std::uint64_t base = std::clamp(level, nodes[at].least, nodes[at].most);
    const std::uint64_t extra = std::min({nodes[at].most - base, spare, evenly ? 1 : total});
    spare -= extra;
    give(at, base + extra);
  }
}

// A node's first task may bring CPUs for more, in its core or with its GPUs. Those are used up first.
void deal_tasks(const Demand& demand, const Inventory& inventory, const Bids& chosen, std::span<Part> parts) {
  const Amounts idle;
  std::vector<Portions> nodes;
  std::uint64_t paid_for = 0;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const NodeFit fit(demand, inventory, parts[at].node, idle);
    Load load = parts[at].load;
    const std::uint64_t cpus = demand.even_tasks || demand.whole_nodes() ? 0 : fit.cpus(load);
    while (load.tasks < chosen[at].tasks && fit.cpus({load.tasks + 1, load.job_gpus}) == cpus) ++load.tasks;
    nodes.push_back({load.tasks, chosen[at].tasks});
    paid_for += load.tasks;
  }
  const bool are_enough = paid_for >= demand.tasks;
  for (Portions& node : nodes) node = are_enough ? Portions{1, node.least} : node;
  deal(nodes, demand.tasks, demand.even_tasks || are_enough, [&](std::size_t at, std::uint64_t tasks) {
    parts[at].load.tasks = static_cast<std::uint32_t>(tasks);
  });
}

std::vector<Part> spread(const Demand& demand, const Inventory& inventory, Bids chosen) {
  if (chosen.size() == 1)
    return {{chosen[0].node, {std::max(demand.tasks, demand.least_tasks_on_a_node()), demand.job_gpus}}};
  std::ranges::sort(chosen, {}, &Bid::node);
  std::vector<Part> parts;
  parts.reserve(chosen.size());
  for (const Bid& bid : chosen) parts.push_back({bid.node, NodeFit::least_load(demand)});
  if (demand.job_gpus > 0) {
    std::vector<Portions> nodes;
    for (const Bid& bid : chosen) nodes.push_back({.most = bid.gpus});
    deal(nodes, demand.job_gpus, demand.even_tasks, [&](std::size_t at, std::uint64_t gpus) {
      parts[at].load.job_gpus = gpus;
      if (demand.tasks_per_gpu > 0)
        parts[at].load.tasks = static_cast<std::uint32_t>(gpus * demand.tasks_per_gpu);
    });
  }
  if (demand.tasks > 0 && demand.tasks_per_gpu == 0) deal_tasks(demand, inventory, chosen, parts);
  return parts;
}

}  // namespace
}  // namespace selection

std::optional<std::vector<Part>> choose(const Demand& demand, const Inventory& inventory,
                                        std::span<const Offer> offers) {
  if (offers.size() < demand.min_nodes) return std::nullopt;
  auto chosen = selection::Chooser(demand, inventory.topology())
                    .by_size(selection::rank_offers(demand, inventory, offers));
  if (!chosen) return std::nullopt;
  return selection::spread(demand, inventory, std::move(*chosen));
}

bool weighs_all_offers(const Demand& demand) {
  if (demand.least_loaded_first || demand.jobs_per_cpu > 1 || !demand.quotas.empty() ||
      demand.arrangement != Arrangement::any)
    return true;
  return demand.max_nodes > 1 &&
         (demand.as_many_nodes_as_free || !demand.alternatives.empty() || !demand.node_counts.empty());
}

bool one_node_will_do(const Demand& demand) {
  return demand.fewest_nodes == 1 && demand.required_count == 0 && demand.quotas.empty() &&
         !demand.whole_nodes() && !demand.as_many_nodes_as_free && !demand.least_loaded_first &&
         demand.jobs_per_cpu == 1;
}

pb::Allocation allocate(const Demand& demand, const Inventory& inventory, const Usage& usage,
                        std::span<const Part> parts, std::span<const LicenseNeed> licenses) {
  pb::Allocation allocation;
  for (const Part& part : parts) {
    const NodeUsage& used = usage.nodes[part.node];
    const Amounts taken = used.seen_by(demand.partition);
    *allocation.add_shares() = NodeFit(demand, inventory, part.node, taken, &used).carve(part.load);
  }
  for (const LicenseNeed& need : licenses) {
    pb::Tres& license = *allocation.add_licenses();
    license.set_name(inventory.licenses()[need.license].name);
    license.set_count(need.count);
  }
  if (demand.whole_nodes()) allocation.set_whole_nodes(true);
  if (demand.jobs_per_cpu > 1) allocation.set_jobs_per_cpu(demand.jobs_per_cpu);
  return allocation;
}

void reseat(pb::Allocation& allocation, const Inventory& inventory, const Usage& usage) {
  const Demand demand{.fill_sockets = true, .jobs_per_cpu = allocation.jobs_per_cpu()};
  for (pb::NodeShare& share : *allocation.mutable_shares()) {
    const auto node = inventory.find_node(share.node());
    if (!node) continue;
    const Bucket& bucket = inventory.bucket_with(*node);
    const NodeUsage& used = usage.nodes[*node];
    bool is_displaced = false;
    SocketMask sockets = 0;
    for (int range = 0; range + 1 < share.cpu_ranges_size(); range += 2) {
      for (std::size_t cpu = share.cpu_ranges(range);
           cpu <= share.cpu_ranges(range + 1) && cpu < used.jobs_on_cpu.size(); ++cpu) {
        is_displaced = is_displaced || used.jobs_on_cpu[cpu] >= demand.jobs_per_cpu;
        sockets |= SocketMask{1} << std::min<std::size_t>(cpu / bucket.layout.per_socket, 63);
      }
    }
    if (!is_displaced || share.cpus() > bucket.layout.cpus) continue;
    const std::uint32_t unit = share.cpus() % bucket.layout.per_core == 0 ? bucket.layout.per_core : 1;
    set_cpu_ranges(
        CpuPicker(demand, bucket, used, unit, bucket.layout.per_socket).pick(share.cpus(), sockets), share);
  }
}

std::optional<std::vector<Part>> place(const Demand& demand, const Inventory& inventory, const Usage& usage,
                                       const NodeSet& allowed) {
  std::vector<Offer> offers;
  for (const Bucket& bucket : inventory.buckets()) {
    const NodeSet nodes = bucket.nodes & demand.candidates & allowed;
    const auto first = std::ssize(offers);
    for (auto node = nodes.find_first(); node != NodeSet::npos; node = nodes.find_next(node)) {
      const Amounts taken = usage.nodes[node].seen_by(demand.partition);
      const NodeFit fit(demand, inventory, node, taken, &usage.nodes[node]);
      if (const auto most = fit.most()) offers.push_back({node, *most, fit.free_cpus()});
    }
    std::ranges::stable_sort(offers.begin() + first, offers.end(), {}, &Offer::free_cpus);
  }
  return choose(demand, inventory, offers);
}

}  // namespace allot::sched
