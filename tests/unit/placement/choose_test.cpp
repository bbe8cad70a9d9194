// `choose` against a search of every subset of the offers, on random small clusters.

#include <bit>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "unit/placement/yard.h"

namespace allot::sched {
namespace {

constexpr std::uint32_t kNodes = 8;
using Subset = std::uint32_t;  // A bit for each node.

bool has(Subset subset, std::size_t node) { return (subset >> node & 1) != 0; }
std::uint32_t size_of(Subset subset) { return std::popcount(subset); }

// Each node has a random weight and random features, and is in a pair with its neighbour. In the tree the
// pairs are leaves, of which the last may be cut off. Otherwise they may be blocks, of sizes 2 and 4.
class RandomCluster {
 public:
  enum Network { flat, tree, blocks };

  explicit RandomCluster(std::uint32_t seed) : random_(seed), network_(static_cast<Network>(seed % 3)) {
    Yard::Files files{.slurm_conf = fmt::format("GresTypes=gpu\nTopologyPlugin=topology/{}\n",
                                                std::array{"flat", "tree", "block"}.at(network_))};
    const std::uint32_t weights = 1 + below(3);
    for (std::uint32_t node = 0; node < kNodes; ++node) {
      files.slurm_conf +=
          fmt::format("NodeName=n{} CPUs=4 Gres=gpu:4 Weight={} Features=any{}{}\n", node, 1 + below(weights),
                      node == 0 || below(2) == 0 ? ",a" : "", node == 1 || below(2) == 0 ? ",b" : "");
    }
    for (std::uint32_t pair = 0; pair < kNodes / 2; ++pair) {
      files.topology_conf += fmt::format("{}Name=u{} Nodes=n[{}-{}]\n", network_ == tree ? "Switch" : "Block",
                                         pair, 2 * pair, 2 * pair + 1);
    }
    is_cut_ = below(3) == 0;
    files.topology_conf += network_ != tree ? "BlockSizes=2,4"
                           : is_cut_ ? "SwitchName=left Switches=u[0-1]\nSwitchName=top Switches=left,u2"
                                     : "SwitchName=left Switches=u[0-1]\nSwitchName=top Switches=left,u[2-3]";
    yard_ = std::make_unique<Yard>(files);
  }

  const Yard& yard() const { return *yard_; }

  std::string any_options() {
    const std::uint32_t least = 1 + below(5);
    std::string options = "--mem=1";
    const auto sometimes = [&](std::uint32_t one_in, const std::string& option) {
      if (below(one_in) == 0) options += ' ' + option;
    };
    sometimes(2, fmt::format("-N{}", least));
    sometimes(4, fmt::format("-N{}-{}", least, least + below(4)));
    sometimes(8, fmt::format("-N{},{}", least, least + 2));
    sometimes(6, "--use-min-nodes");
    sometimes(2, fmt::format("-n{}", least + below(10)));
    sometimes(3, fmt::format("-G{}", least + below(10)));
    sometimes(5, fmt::format("-wn{}", below(kNodes)));
    sometimes(3, std::array{"-Ca", "-C[a|b]", "-Ca*2", "-C[a*1&b*1]", "-C[a*2&(a|b)*1]"}.at(below(5)));
    sometimes(3, network_ == flat   ? "--contiguous"
                 : network_ == tree ? fmt::format("--switches={}", 1 + below(3))
                                    : fmt::format("--segment={}", 1 + below(2)));
    return options;
  }

  std::vector<Offer> any_offers(const Demand& demand) {
    std::vector<Offer> offers;
    for (NodeIndex node = 0; node < kNodes; ++node) {
      const Load most{std::clamp(1 + below(4), 1U, std::max(demand.tasks, 1U)),
                      std::min<std::uint64_t>(1 + below(4), demand.job_gpus)};
      if (demand.candidates[node] && below(5) > 0) offers.push_back({node, most, 4});
    }
    std::ranges::shuffle(offers, random_);
    return offers;
  }

  bool will_do(const Demand& demand, std::span<const Offer> offers, Subset subset) const {
    std::uint64_t nodes = 0;
    Load total;
    for (const Offer& offer : offers) {
      if (!has(subset, offer.node)) continue;
      ++nodes;
      total = {total.tasks + offer.most.tasks, total.job_gpus + offer.most.job_gpus};
    }
    const NodeSet set(kNodes, subset);
    const auto holds_all = [&](const NodeSet& choice) { return set.is_subset_of(choice); };
    return nodes == size_of(subset) && demand.min_nodes <= nodes && nodes <= demand.max_nodes &&
           (demand.node_counts.empty() || std::ranges::count(demand.node_counts, nodes) > 0) &&
           total.tasks >= demand.tasks && total.job_gpus >= demand.job_gpus &&
           demand.required.is_subset_of(set) &&
           (demand.alternatives.empty() || std::ranges::any_of(demand.alternatives, holds_all)) &&
           fills(demand.quotas, set) && lies_well(demand, subset);
  }

  // Of the nodes that the job did not name.
  std::uint32_t heaviest(const Demand& demand, Subset subset) const {
    std::uint32_t weight = 0;
    for (NodeIndex node = 0; node < kNodes; ++node) {
      if (has(subset, node) && !demand.required[node])
        weight = std::max(weight, yard_->inventory().nodes()[node].weight());
    }
    return weight;
  }

 private:
  std::uint32_t below(std::uint32_t bound) { return random_() % bound; }

  // Hall's condition: every group of quotas has as many nodes as it counts.
  static bool fills(std::span<const Quota> quotas, const NodeSet& set) {
    for (Subset group = 1; group < 1U << quotas.size(); ++group) {
      NodeSet fitting(kNodes);
      std::size_t count = 0;
      for (std::size_t quota = 0; quota < quotas.size(); ++quota) {
        if (!has(group, quota)) continue;
        fitting |= quotas[quota].nodes & set;
        count += quotas[quota].count;
      }
      if (fitting.count() < count) return false;
    }
    return true;
  }

  bool lies_well(const Demand& demand, Subset subset) const {
    const std::uint32_t size = size_of(subset);
    const std::uint32_t pairs = size_of((subset | subset >> 1) & 0b01010101);
    switch (demand.arrangement) {
      case Arrangement::contiguous: return std::has_single_bit((subset >> std::countr_zero(subset)) + 1);
      case Arrangement::tree:
        return (!is_cut_ || pairs == 1 || subset < 0b01000000) &&
               (demand.switches == 0 || pairs <= demand.switches);
      case Arrangement::blocks:
        if (demand.segment_nodes == 1) return true;
        if (demand.segment_nodes == 2) return size == 1 || size == 2 * pairs;
        return size <= 2 ? pairs == 1 : size > 4 || subset < 0b00010000 || subset % 0b00010000 == 0;
      case Arrangement::any: break;
    }
    return true;
  }

  std::mt19937 random_;
  Network network_;
  bool is_cut_ = false;
  std::unique_ptr<Yard> yard_;
};

// Returns the nodes of the parts.
Subset expect_sound_loads(const Demand& demand, std::span<const Offer> offers, std::span<const Part> parts) {
  Subset subset = 0;
  Load total;
  for (const Part& part : parts) {
    const Load most = std::ranges::find(offers, part.node, &Offer::node)->most;
    EXPECT_TRUE(part.load.tasks >= 1 && part.load.tasks <= most.tasks);
    EXPECT_TRUE(part.load.job_gpus >= std::min<std::uint64_t>(demand.job_gpus, 1) &&
                part.load.job_gpus <= most.job_gpus);
    total = {total.tasks + part.load.tasks, total.job_gpus + part.load.job_gpus};
    subset |= 1U << part.node;
  }
  EXPECT_EQ(size_of(subset), parts.size());
  EXPECT_EQ(total.tasks, demand.tasks > 0 ? demand.tasks : parts.size());
  EXPECT_EQ(total.job_gpus, demand.job_gpus);
  return subset;
}

// Returns whether the job fits.
bool compare_with_every_subset(const RandomCluster& cluster, const Demand& demand,
                               std::span<const Offer> offers) {
  std::set<std::uint32_t> sizes;
  std::set<std::uint32_t> weights;
  for (Subset subset = 1; subset < 1U << kNodes; ++subset) {
    if (!cluster.will_do(demand, offers, subset)) continue;
    sizes.insert(size_of(subset));
    weights.insert(cluster.heaviest(demand, subset));
  }
  const auto parts = choose(demand, cluster.yard().inventory(), offers);
  EXPECT_EQ(parts.has_value(), !sizes.empty());
  if (!parts || sizes.empty()) return false;
  const Subset chosen = expect_sound_loads(demand, offers, *parts);
  EXPECT_TRUE(cluster.will_do(demand, offers, chosen)) << chosen;
  if (demand.as_many_nodes_as_free) {
    EXPECT_EQ(size_of(chosen), *sizes.rbegin());
  } else {
    EXPECT_EQ(cluster.heaviest(demand, chosen), *weights.begin());
  }
  return true;
}

TEST(Choose, AgreesWithASearchOfEverySubset) {
  int fits = 0;
  int misses = 0;
  for (std::uint32_t seed = 0; seed < 90; ++seed) {
    RandomCluster cluster(seed);
    for (int job = 0; job < 80 && !HasFailure(); ++job) {
      const std::string options = cluster.any_options();
      const Result<Demand> demand = cluster.yard().admit(options);
      if (!demand) continue;
      const std::vector<Offer> offers = cluster.any_offers(*demand);
      std::string trace = fmt::format("seed {}: {}, offered", seed, options);
      for (const Offer& offer : offers)
        trace += fmt::format(" n{}:{}t{}g", offer.node, offer.most.tasks, offer.most.job_gpus);
      SCOPED_TRACE(trace);
      ++(compare_with_every_subset(cluster, *demand, offers) ? fits : misses);
    }
  }
  EXPECT_GT(fits, 1000);
  EXPECT_GT(misses, 500);
}

}  // namespace
}  // namespace allot::sched
