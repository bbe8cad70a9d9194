#include "sched/timeline.h"

#include <algorithm>

#include "model/make_reason.h"

namespace allot::sched {
namespace {

std::span<const LicenseNeed> first_licenses(const Demand& demand) {
  if (demand.license_choices.empty()) return {};
  return demand.license_choices.front();
}

}  // namespace

std::optional<Placement> place_whole(const Demand& demand, const Inventory& inventory, const Usage& usage,
                                     const NodeSet& allowed) {
  const auto parts = place(demand, inventory, usage, allowed);
  if (!parts) return std::nullopt;
  Placement placement{allocate(demand, inventory, usage, *parts, first_licenses(demand)),
                      inventory.no_nodes()};
  for (const Part& part : *parts) placement.nodes.set(part.node);
  return placement;
}

std::optional<pb::Reason> license_shortage(const Demand& demand, const Inventory& inventory,
                                           const Usage& usage) {
  for (const LicenseNeed& need : first_licenses(demand)) {
    const model::License& pool = inventory.licenses()[need.license];
    const std::uint64_t free = pool.count - std::min(pool.count, usage.licenses[need.license]);
    if (free < need.count) return model::make_reason(pb::Reason::LICENSES, pool.name, need.count, free);
  }
  return std::nullopt;
}

const Holding* Timeline::find(JobKey job) const {
  const auto found = holdings_.find(job);
  return found == holdings_.end() ? nullptr : &found->second;
}

void Timeline::add(JobKey job, Holding holding) {
  if (!holding.suspended) inventory_.take(usage_, holding.allocation, holding.partition, Portion::cpus);
  inventory_.take(usage_, holding.allocation, holding.partition, Portion::all_but_cpus);
  const bool is_new = holdings_.emplace(job, std::move(holding)).second;
  ALLOT_ASSERT(is_new);
}

Holding Timeline::remove(JobKey job) {
  auto entry = holdings_.extract(job);
  ALLOT_ASSERT(!entry.empty());
  give_back(usage_, entry.mapped());
  return std::move(entry.mapped());
}

void Timeline::give_back(Usage& usage, const Holding& holding) const {
  if (!holding.suspended) inventory_.give_back(usage, holding.allocation, holding.partition, Portion::cpus);
  inventory_.give_back(usage, holding.allocation, holding.partition, Portion::all_but_cpus);
}

std::optional<Forecast> Timeline::forecast(const Demand& demand, const NodeSet& allowed, Time now) const {
  std::vector<const Holding*> ending;
  ending.reserve(holdings_.size());
  for (const auto& entry : holdings_) ending.push_back(&entry.second);
  std::ranges::stable_sort(ending, {}, &Holding::until);

  const auto place_after = [&](std::size_t ended) -> std::optional<Placement> {
    Usage usage = usage_;
    for (const Holding* holding : std::span(ending).first(ended)) give_back(usage, *holding);
    if (license_shortage(demand, inventory_, usage)) return std::nullopt;
    return place_whole(demand, inventory_, usage, allowed);
  };
  // More room never hurts, so the fewest ends that make room are found by bisection.
  std::size_t too_few = 0;
  std::size_t enough = ending.size();
  auto placement = place_after(enough);
  if (!placement) return std::nullopt;
  while (too_few < enough) {
    const std::size_t middle = (too_few + enough) / 2;
    if (auto sooner = place_after(middle)) {
      placement = std::move(sooner);
      enough = middle;
    } else {
      too_few = middle + 1;
    }
  }
  return Forecast{enough == 0 ? now : std::max(now, ending[enough - 1]->until), std::move(*placement)};
}

}  // namespace allot::sched
