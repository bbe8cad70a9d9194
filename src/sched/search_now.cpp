// Finds room for a start now, through the index of free nodes.

#include <algorithm>

#include "sched/search.h"

namespace allot::sched {
namespace {

// Past this many offers, a job that they cover looks no further for fewer nodes.
constexpr std::size_t kAmpleOffers = 1024;

}  // namespace

// Collects offers a class of nodes at a time, until a choice among them will do.
class Search::Gathering {
 public:
  explicit Gathering(const Search& search)
      : search_(search), demand_(search.demand_), scope_(search.scope_) {}

  std::optional<std::vector<Part>> run() {
    for (const NodeIndex node : scope_.required) {
      const auto offer = search_.offer_at(node, search_.view_.now);
      if (!offer) return std::nullopt;
      pool_.add(*offer);
    }
    required_ = pool_;
    if (pool_.offers.size() >= demand_.max_nodes) return choose_from(pool_);
    const bool sees_all = scope_.weighs_all || demand_.jobs_per_cpu > 1;
    if (auto parts = sees_all || pool_.offers.empty() ? std::nullopt : choose_from(pool_)) return parts;

    for (Prospects rest = scope_.prospects; !rest.empty();) {
      const auto last = std::ranges::find_if(rest, &Scope::Prospect::ends_class);
      const Prospects alike = rest.first(last - rest.begin() + 1);
      const bool tries_one_node =
          sees_all && rest.size() == scope_.prospects.size() && one_node_will_do(demand_);
      if (auto parts = tries_one_node ? find_even(alike) : std::nullopt) return parts;
      rest = rest.subspan(alike.size());
      if (auto parts = sees_all ? add_all(alike, rest.empty()) : add_enough(alike)) return parts;
    }
    return std::nullopt;
  }

 private:
  using Prospects = std::span<const Scope::Prospect>;

  struct Pool {
    std::vector<Offer> offers;
    OfferTotals totals;

    void add(const Offer& offer) {
      offers.push_back(offer);
      totals.add(offer);
    }
  };

  std::optional<std::vector<Part>> choose_from(const Pool& pool) const {
    if (!pool.totals.cover(demand_)) return std::nullopt;
    search_.steps_ += 4 * pool.offers.size();
    return choose(demand_, search_.timeline_.inventory(), pool.offers);
  }

  // Passes each offer of a node with `room` to `take`, until that returns true.
  bool scan(const Scope::Prospect& prospect, const Room& room, const auto& take) const {
    search_.steps_ += 2;
    return FreeIndex::find(*prospect.group, room, [&](NodeIndex node) {
      if (demand_.required[node]) return false;
      const auto offer = search_.offer_at(node, search_.view_.now);
      return offer && take(*offer);
    });
  }

  // The fewest nodes, if there are that many that each take an equal part.
  std::optional<std::vector<Part>> find_even(Prospects prospects) const {
    Pool even = required_;
    const auto take = [&](const Offer& offer) {
      if (offer.most.tasks < scope_.even.tasks || offer.most.job_gpus < scope_.even.job_gpus) return false;
      even.add(offer);
      return even.totals.cover(demand_);
    };
    const auto covers = [&](const auto& prospect) {
      return prospect.even && scan(prospect, *prospect.even, take);
    };
    return std::ranges::any_of(prospects, covers) ? choose_from(even) : std::nullopt;
  }

  std::optional<std::vector<Part>> add_enough(Prospects prospects) {
    const bool any_node_takes_a_part =
        scope_.floor.tasks == scope_.even.tasks && scope_.floor.job_gpus == scope_.even.job_gpus;
    std::optional<std::vector<Part>> parts = any_node_takes_a_part ? std::nullopt : find_even(prospects);
    std::size_t next_try = any_node_takes_a_part ? 0 : kAmpleOffers;
    const auto take = [&](const Offer& offer) {
      pool_.add(offer);
      if (pool_.offers.size() < next_try || !pool_.totals.cover(demand_)) return false;
      next_try = 2 * pool_.offers.size();
      parts = choose_from(pool_);
      return parts.has_value();
    };
    const auto settles = [&](const auto& prospect) { return scan(prospect, prospect.floor, take); };
    return parts || std::ranges::any_of(prospects, settles) ? parts : choose_from(pool_);
  }

  std::optional<std::vector<Part>> add_all(Prospects prospects, bool are_last) {
    for (const Scope::Prospect& prospect : prospects) {
      scan(prospect, prospect.floor, [&](const Offer& offer) {
        pool_.add(offer);
        return false;
      });
    }
    if (!are_last) return std::nullopt;
    if (demand_.jobs_per_cpu > 1) prefer_idle_cpus();
    return choose_from(pool_);
  }

  // A job that would share CPUs does so only where too few are idle, and then with the fewest others.
  void prefer_idle_cpus() {
    std::ranges::stable_sort(pool_.offers, {}, [&](const Offer& offer) {
      const Amounts& used = search_.timeline_.usage().nodes[offer.node].amounts;
      const std::int64_t wanted = std::int64_t{scope_.even.tasks} * demand_.cpus_per_task;
      const std::int64_t size = search_.timeline_.node(offer.node).size();
      return used.shared_cpus == 0 ? 0
                                   : std::max<std::int64_t>(used.cpus + used.shared_cpus + wanted - size, 0);
    });
  }

  const Search& search_;
  const Demand& demand_;
  const Scope& scope_;
  Pool required_;
  Pool pool_;
};

// A job that may leave its reservation's nodes still prefers them: keeps as few of the others as it can.
std::vector<Part> Search::draw_into(const NodeSet& own, std::vector<Part> parts) const {
  std::vector<NodeIndex> others;
  for (const Part& part : parts) {
    if (!own[part.node] && !demand_.required[part.node]) others.push_back(part.node);
  }
  for (std::size_t least = 0, enough = others.size(); least < enough;) {
    const std::size_t kept = least + (enough - least) / 2;
    NodeSet allowed = own | demand_.required;
    for (const NodeIndex node : std::span(others).first(kept)) allowed.set(node);
    Search narrower = *this;
    narrower.bar(~allowed);
    if (auto found = Gathering(narrower).run()) {
      parts = std::move(*found);
      enough = kept;
    } else {
      least = kept + 1;
    }
  }
  return parts;
}

std::optional<Placement> Search::find_now() const {
  if (view_.opening(view_.now) != view_.now) return std::nullopt;
  const auto licenses = licenses_at(view_.now);
  if (!licenses) return std::nullopt;
  std::optional<std::vector<Part>> parts = Gathering(*this).run();
  if (const Reservation* own = view_.reservation;
      parts && own != nullptr && own->any_nodes && own->nodes.any())
    parts = draw_into(own->nodes, std::move(*parts));
  return parts ? std::optional(Placement{std::move(*parts), *licenses}) : std::nullopt;
}

}  // namespace allot::sched
