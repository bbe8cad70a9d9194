#include "sched/preemption.h"

#include <algorithm>
#include <set>

namespace allot::sched {
namespace {

constexpr std::int64_t kBelowEveryLevel = -1;
constexpr std::chrono::minutes kLongestLeaving{5};

// Bounds on the search for the fewest victims. Within them it is exact for a job on one node.
constexpr std::size_t kSubsetsTried = 256;
constexpr std::size_t kSpareNodesPriced = 256;
constexpr std::uint64_t kStepsForPricing = 4 * kStepsInAMillisecond;

using Victims = std::vector<const Occupant*>;

struct Cost {
  double victims = 0;  // One that spans several of the nodes wanted counts in part on each.
  double work = 0;

  auto operator<=>(const Cost&) const = default;
};

class EvictionPlanner {
 public:
  EvictionPlanner(Search& search, const PreemptionRules& rules, std::int64_t level)
      : search_(search), rules_(rules), level_(level), now_(search.view().now) {
    search_.view().preempts = [this](const Occupant& occupant) {
      return takes_all_ || occupant.holding->is_leaving ? gives_way(occupant) : chosen_.contains(&occupant);
    };
  }

  std::optional<Eviction> plan(std::span<const LicenseNeed> licenses) {
    std::vector<Offer> offers = gather();
    if (!choose_among(offers)) return std::nullopt;
    takes_all_ = false;
    put_cheapest_first(offers);
    std::size_t too_few = 0;
    std::size_t enough = offers.size();
    while (too_few + 1 < enough) {
      const std::size_t middle = (too_few + enough) / 2;
      (choose_among(std::span(offers).first(middle)) ? enough : too_few) = middle;
    }
    Eviction eviction{.placement = {*choose_among(std::span(offers).first(enough)), licenses}};
    Victims victims;
    for (const Part& part : eviction.placement.parts) {
      for (const Occupant* victim : cheapest_victims(part)) {
        chosen_.insert(victim);
        victims.push_back(victim);
      }
    }
    std::ranges::stable_sort(victims, std::greater{}, [&](const Occupant* each) { return lost_work(*each); });
    for (const Occupant* victim : victims) {
      if (!try_to_spare(*victim, eviction.placement.parts)) eviction.victims.push_back(victim->job);
    }
    eviction.ready = when_ready(eviction.placement.parts);
    return eviction;
  }

 private:
  // One that is ending anyway counts, unless it is stuck.
  bool gives_way(const Occupant& occupant) const {
    if (occupant.holding->is_leaving) return occupant.holding->until > now_ - kLongestLeaving;
    return occupant.terms.level <= level_ && rules_.may_preempt(search_.view().contender(), occupant, now_);
  }

  std::vector<Offer> gather() const {
    std::vector<Offer> offers;
    for (const Scope::Prospect& prospect : search_.scope().prospects) {
      for (const NodeIndex node : prospect.group->nodes) {
        if (const auto offer = search_.offer_at(node, now_)) offers.push_back(*offer);
      }
    }
    return offers;
  }

  std::optional<std::vector<Part>> choose_among(std::span<const Offer> offers) const {
    const Demand& demand = search_.demand();
    const auto required =
        std::ranges::count_if(offers, [&](const Offer& each) { return demand.required[each.node]; });
    if (std::cmp_less(required, search_.scope().required.size())) return std::nullopt;
    return choose(demand, search_.timeline().inventory(), offers);
  }

  // Only the nodes with the fewest jobs in the way are priced exactly.
  void put_cheapest_first(std::vector<Offer>& offers) {
    std::vector<std::pair<Cost, Offer>> priced;
    for (const Offer& offer : offers) {
      const bool is_required = search_.demand().required[offer.node];
      priced.emplace_back(is_required ? Cost{.victims = -1} : cost_of(candidates_on(offer.node)), offer);
    }
    const auto sort_by_cost = [&] { std::ranges::stable_sort(priced, {}, &std::pair<Cost, Offer>::first); };
    sort_by_cost();
    const std::size_t most = kSpareNodesPriced + 2 * std::size_t{search_.demand().fewest_nodes};
    const std::uint64_t last_step = search_.steps() + kStepsForPricing;
    for (auto& [cost, offer] : std::span(priced).first(std::min(most, priced.size()))) {
      if (search_.steps() > last_step) break;
      if (cost.victims > 0) cost = cost_of(cheapest_victims({offer.node, offer.most}));
    }
    sort_by_cost();
    std::ranges::transform(priced, offers.begin(), &std::pair<Cost, Offer>::second);
  }

  double lost_work(const Occupant& victim) const {
    const auto run = static_cast<double>((now_ - victim.holding->since).count());
    if (rules_.policy().youngest_first) return run;
    return victim.cpus * run;
  }

  Cost cost_of(const Victims& victims) const {
    Cost cost;
    for (const Occupant* victim : victims) {
      const double spread = std::min<double>(victim->nodes, search_.demand().fewest_nodes);
      cost = {cost.victims + 1 / spread, cost.work + lost_work(*victim) / spread};
    }
    return cost;
  }

  Victims candidates_on(NodeIndex node) const {
    Victims found;
    for (const Calendar::Edge& edge : search_.timeline().node(node).edges()) {
      const Occupant& occupant = *edge.claim->occupant;
      if (edge.begins && occupant.holding && !occupant.holding->is_leaving && !chosen_.contains(&occupant) &&
          gives_way(occupant))
        found.push_back(&occupant);
    }
    return found;
  }

  bool fits_without(const Part& part, const Victims& victims) {
    chosen_.insert(victims.begin(), victims.end());
    const bool fits = search_.fits(part, now_);
    for (const Occupant* victim : victims) chosen_.erase(victim);
    return fits;
  }

  // Besides those already chosen.
  Victims cheapest_victims(const Part& part) {
    if (search_.fits(part, now_)) return {};
    const Victims all = candidates_on(part.node);
    Victims needed;
    Victims optional;
    for (const Occupant* candidate : all) {
      Victims others = all;
      std::erase(others, candidate);
      (fits_without(part, others) ? optional : needed).push_back(candidate);
    }
    if (auto exact = smallest_sufficient(part, needed, optional)) return std::move(*exact);

    std::ranges::stable_sort(optional, {}, [&](const Occupant* each) {
      return std::pair(std::ranges::find(each->claims, part.node, &Claim::calendar)->amounts.cpus,
                       -lost_work(*each));
    });
    Victims victims = all;
    for (const Occupant* candidate : optional) {
      std::erase(victims, candidate);
      if (!fits_without(part, victims)) victims.push_back(candidate);
    }
    return victims;
  }

  // Tries subsets of `optional` by rising size, and gives up if there are too many.
  std::optional<Victims> smallest_sufficient(const Part& part, const Victims& needed,
                                             const Victims& optional) {
    std::size_t tried = 0;
    for (std::size_t size = 0; size <= optional.size(); ++size) {
      std::optional<Victims> best;
      std::vector<char> picks(optional.size());
      std::fill_n(picks.begin(), size, 1);
      do {
        if (++tried > kSubsetsTried) return best;
        Victims victims = needed;
        for (std::size_t index = 0; index < picks.size(); ++index) {
          if (picks[index] != 0) victims.push_back(optional[index]);
        }
        if ((!best || cost_of(victims) < cost_of(*best)) && fits_without(part, victims))
          best = std::move(victims);
      } while (std::ranges::prev_permutation(picks).found);
      if (best) return best;
    }
    return std::nullopt;
  }

  // A victim chosen for one node may be made needless by those chosen for others.
  bool try_to_spare(const Occupant& victim, std::span<const Part> parts) {
    chosen_.erase(&victim);
    const bool is_needless = std::ranges::all_of(victim.claims, [&](const Claim& claim) {
      const auto part = std::ranges::lower_bound(parts, claim.calendar, {}, &Part::node);
      return part == parts.end() || part->node != claim.calendar || search_.fits(*part, now_);
    });
    if (!is_needless) chosen_.insert(&victim);
    return is_needless;
  }

  Time when_ready(std::span<const Part> parts) const {
    Time ready = now_ + kInstant;
    for (const Part& part : parts) {
      for (const Calendar::Edge& edge : search_.timeline().node(part.node).edges()) {
        const auto& holding = edge.claim->occupant->holding;
        if (holding && holding->is_leaving) ready = std::max(ready, edge.at);
      }
    }
    return ready;
  }

  Search& search_;
  const PreemptionRules& rules_;
  std::int64_t level_;  // The highest from which victims are taken.
  Time now_;
  bool takes_all_ = true;
  std::set<const Occupant*> chosen_;
};

}  // namespace

std::optional<Eviction> plan_eviction(Search search, const PreemptionRules& rules) {
  const View& view = search.view();
  const auto licenses = search.licenses_at(view.now);
  if (!licenses || view.opening(view.now) != view.now) return std::nullopt;
  if (auto eviction = EvictionPlanner(search, rules, kBelowEveryLevel).plan(*licenses)) return eviction;
  for (const std::int64_t level : rules.levels_below(view.contender())) {
    if (auto eviction = EvictionPlanner(search, rules, level).plan(*licenses)) return eviction;
  }
  return std::nullopt;
}

}  // namespace allot::sched
