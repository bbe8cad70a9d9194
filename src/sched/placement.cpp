#include "sched/placement.h"

#include <algorithm>

#include "model/make_reason.h"
#include "sched/node_fit.h"

namespace allot::sched {
namespace {

struct Offer {
  NodeIndex node = 0;
  Load most;
  std::uint32_t weight = 0;
  std::uint32_t free_cpus = 0;
};

// Nodes chosen so far, and whether they are enough.
class Choice {
 public:
  explicit Choice(const Demand& demand) : demand_(&demand) {}

  void add(const Offer& offer) {
    offers_.push_back(offer);
    tasks_ += offer.most.tasks;
    gpus_ += offer.most.job_gpus;
  }

  bool is_full() const { return offers_.size() >= demand_->max_nodes; }
  bool is_enough() const {
    return offers_.size() >= demand_->min_nodes && tasks_ >= demand_->tasks && gpus_ >= demand_->job_gpus;
  }
  bool is_final() const { return is_full() || (is_enough() && !demand_->as_many_nodes_as_free); }
  const std::vector<Offer>& offers() const { return offers_; }

  // This choice, continued with the first of `offers`, if that comes to enough.
  std::optional<Choice> completed_from(std::span<const Offer> offers) const {
    Choice choice = *this;
    for (; !choice.is_final() && !offers.empty(); offers = offers.subspan(1)) choice.add(offers.front());
    return choice.is_enough() ? std::optional(std::move(choice)) : std::nullopt;
  }

 private:
  const Demand* demand_;
  std::vector<Offer> offers_;
  std::uint64_t tasks_ = 0;
  std::uint64_t gpus_ = 0;
};

class Placer {
 public:
  Placer(const Demand& demand, const Inventory& inventory, const Usage& usage)
      : demand_(demand), inventory_(inventory), usage_(usage) {}

  std::optional<Placement> place(const NodeSet& allowed) const {
    const NodeSet eligible = demand_.candidates & allowed & usage_.open;
    if (!demand_.required.is_subset_of(eligible)) return std::nullopt;
    Choice required(demand_);
    for (auto node = demand_.required.find_first(); node != NodeSet::npos;
         node = demand_.required.find_next(node)) {
      const auto offer = offer_of(node);
      if (!offer) return std::nullopt;
      required.add(*offer);
    }
    const auto choice =
        choose(required, required.is_final() ? std::vector<Offer>{} : gather(required, eligible));
    return choice ? std::optional(spread(choice->offers())) : std::nullopt;
  }

 private:
  NodeFit fit(NodeIndex node) const { return {demand_, inventory_, usage_, node}; }

  std::optional<Offer> offer_of(NodeIndex node) const {
    const auto most = fit(node).most();
    if (!most) return std::nullopt;
    return Offer{node, *most, inventory_.nodes()[node].weight(), fit(node).free_cpus()};
  }

  // Offers from the lightest nodes first. The search ends as soon as the fewest nodes possible are enough.
  std::vector<Offer> gather(const Choice& required, const NodeSet& eligible) const {
    const bool may_stop = !demand_.least_loaded_first;
    const std::size_t fewest = demand_.as_many_nodes_as_free ? demand_.max_nodes : demand_.min_nodes;
    const std::size_t still_wanted = std::max<std::size_t>(fewest - required.offers().size(), 1);
    std::vector<Offer> offers;
    for (const Bucket& bucket : inventory_.buckets()) {
      const NodeSet nodes = (bucket.nodes & eligible) - demand_.required;
      for (auto node = nodes.find_first(); node != NodeSet::npos; node = nodes.find_next(node)) {
        const auto offer = offer_of(node);
        if (!offer) continue;
        offers.push_back(*offer);
        if (!may_stop || (offers.size() != still_wanted && still_wanted != 1)) continue;
        const auto latest = std::span<const Offer>(offers).last(still_wanted);
        if (required.completed_from(latest)) return {latest.begin(), latest.end()};
      }
    }
    return offers;
  }

  // Prefers light nodes, and few of them. If the bound on nodes rules that out, takes the roomiest.
  std::optional<Choice> choose(const Choice& required, std::vector<Offer> offers) const {
    const auto in_order = [&](const auto& key) {
      std::ranges::stable_sort(offers, std::greater{}, key);
      return required.completed_from(offers);
    };
    auto choice = in_order([&](const Offer& offer) {
      const std::uint32_t idleness = demand_.least_loaded_first ? offer.free_cpus : 0;
      return std::tuple(~offer.weight, idleness, offer.most.job_gpus, offer.most.tasks);
    });
    if (!choice)
      choice = in_order([](const Offer& offer) { return std::pair(offer.most.tasks, offer.most.job_gpus); });
    if (!choice)
      choice = in_order([](const Offer& offer) { return std::pair(offer.most.job_gpus, offer.most.tasks); });
    return choice;
  }

  // Every node gets the least load, and the rest fills them in the order of their names.
  Placement spread(std::vector<Offer> chosen) const {
    std::ranges::sort(chosen, {}, &Offer::node);
    const Load least = fit(chosen[0].node).least();
    const auto count = static_cast<std::uint32_t>(chosen.size());
    Load spare{demand_.tasks > 0 ? demand_.tasks - count : 0, demand_.job_gpus - least.job_gpus * count};
    Placement placement{.nodes = inventory_.no_nodes()};
    for (const Offer& offer : chosen) {
      const Load extra{std::min(spare.tasks, offer.most.tasks - least.tasks),
                       std::min(spare.job_gpus, offer.most.job_gpus - least.job_gpus)};
      spare = {spare.tasks - extra.tasks, spare.job_gpus - extra.job_gpus};
      *placement.allocation.add_shares() =
          fit(offer.node).carve({least.tasks + extra.tasks, least.job_gpus + extra.job_gpus});
      placement.nodes.set(offer.node);
    }
    for (const LicenseNeed& need : demand_.licenses) {
      pb::Tres& license = *placement.allocation.add_licenses();
      license.set_name(inventory_.licenses()[need.license].name);
      license.set_count(need.count);
    }
    if (demand_.whole_nodes()) placement.allocation.set_whole_nodes(true);
    return placement;
  }

  const Demand& demand_;
  const Inventory& inventory_;
  const Usage& usage_;
};

}  // namespace

std::optional<Placement> place(const Demand& demand, const Inventory& inventory, const Usage& usage,
                               const NodeSet& allowed) {
  return Placer(demand, inventory, usage).place(allowed);
}

std::optional<pb::Reason> license_shortage(const Demand& demand, const Inventory& inventory,
                                           const Usage& usage) {
  for (const LicenseNeed& need : demand.licenses) {
    const model::License& pool = inventory.licenses()[need.license];
    const std::uint64_t free = pool.count - std::min(pool.count, usage.licenses[need.license]);
    if (free < need.count) return model::make_reason(pb::Reason::LICENSES, pool.name, need.count, free);
  }
  return std::nullopt;
}

}  // namespace allot::sched
