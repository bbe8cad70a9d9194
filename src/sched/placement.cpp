#include "sched/placement.h"

#include <algorithm>

namespace allot::sched {
namespace {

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

// Every node gets the least load, and the rest fills them in the order of their names.
std::vector<Part> spread(const Demand& demand, std::vector<Offer> chosen) {
  std::ranges::sort(chosen, {}, &Offer::node);
  const Load least{demand.least_tasks_on_a_node(), std::min<std::uint64_t>(demand.job_gpus, 1)};
  const auto count = static_cast<std::uint32_t>(chosen.size());
  Load spare{demand.tasks > 0 ? demand.tasks - count : 0, demand.job_gpus - least.job_gpus * count};
  std::vector<Part> parts;
  for (const Offer& offer : chosen) {
    const Load extra{std::min(spare.tasks, offer.most.tasks - least.tasks),
                     std::min(spare.job_gpus, offer.most.job_gpus - least.job_gpus)};
    spare = {spare.tasks - extra.tasks, spare.job_gpus - extra.job_gpus};
    parts.push_back({offer.node, {least.tasks + extra.tasks, least.job_gpus + extra.job_gpus}});
  }
  return parts;
}

}  // namespace

std::optional<std::vector<Part>> choose(const Demand& demand, const Inventory& inventory,
                                        std::span<const Offer> offers) {
  Choice required(demand);
  std::vector<Offer> others;
  for (const Offer& offer : offers) {
    if (demand.required[offer.node]) {
      required.add(offer);
    } else {
      others.push_back(offer);
    }
  }
  if (required.offers().size() < demand.required.count()) return std::nullopt;
  const auto in_order = [&](const auto& key) {
    std::ranges::stable_sort(others, std::greater{}, key);
    return required.completed_from(others);
  };
  auto choice = in_order([&](const Offer& offer) {
    const std::uint32_t idleness = demand.least_loaded_first ? offer.free_cpus : 0;
    return std::tuple(~inventory.nodes()[offer.node].weight(), idleness, offer.most.job_gpus,
                      offer.most.tasks);
  });
  if (!choice)
    choice = in_order([](const Offer& offer) { return std::pair(offer.most.tasks, offer.most.job_gpus); });
  if (!choice)
    choice = in_order([](const Offer& offer) { return std::pair(offer.most.job_gpus, offer.most.tasks); });
  return choice ? std::optional(spread(demand, choice->offers())) : std::nullopt;
}

bool weighs_all_offers(const Demand& demand) {
  return demand.least_loaded_first || demand.as_many_nodes_as_free;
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
