// Finds the earliest later start, by sweeping forward in time over the nodes in the order that they free up.

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "sched/search.h"

namespace allot::sched {
namespace {

template <typename T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

// After a choice fails, the offers must change by one part in this many before the next is tried.
constexpr std::size_t kOffersForEachChange = 16;

}  // namespace

class Search::Sweep {
 public:
  Sweep(const Search& search, Time latest) : search_(search), view_(search.view_), latest_(latest) {}

  std::optional<Slot> run(Time from) {
    std::optional<Time> at = gate(std::max(from, view_.now + kInstant));
    if (at) line_up_nodes();
    std::size_t changes_to_wait_for = 0;
    while (at) {
      absorb(*at, changes_to_wait_for > 0);
      const bool is_worth_a_try = changes_ >= changes_to_wait_for || !next_event();
      if (is_worth_a_try && totals_.cover(search_.demand_)) {
        if (auto slot = choose_at(*at)) return slot;
        if (auto slot = absorb(*at, true) ? choose_at(*at) : std::nullopt) return slot;
        changes_to_wait_for = changes_ + offers_.size() / kOffersForEachChange;
      }
      const auto next = next_event();
      at = next ? gate(std::max(*next, *at)) : std::nullopt;
    }
    return std::nullopt;
  }

 private:
  // A minute and a node, in one word for the sake of the heap.
  static std::uint64_t pack(Outlook::Minute minute, std::uint32_t node) {
    return std::uint64_t{minute} << 32 | node;
  }
  static Time time_of(std::uint64_t packed) { return Time{std::chrono::minutes{packed >> 32}}; }

  void line_up_nodes() {
    const Outlook::Minute last = Outlook::minute_of(latest_);
    const Demand& demand = search_.demand_;
    for (const NodeIndex node : search_.scope_.required) changing_.emplace(view_.now, node);
    if (changing_.size() >= demand.max_nodes) return;
    std::vector<std::uint64_t> nodes;
    for (const Scope::Prospect& prospect : search_.scope_.prospects) {
      // The outlook knows nothing of what preemption would free.
      const auto bound =
          search_.timeline_.outlook().bound(view_.preempts ? Room{} : prospect.floor, prospect.size);
      for (const std::uint32_t node : prospect.group->nodes) {
        if (const Outlook::Minute minute = bound(node); minute <= last) nodes.push_back(pack(minute, node));
      }
      search_.steps_ += prospect.group->nodes.size() / 8;
    }
    search_.steps_ += nodes.size() / 2;
    unseen_ = LeastFirst<std::uint64_t>({}, std::move(nodes));
  }

  std::optional<Time> next_event() const {
    if (unseen_.empty() && changing_.empty()) return std::nullopt;
    const Time next = std::min(unseen_.empty() ? kNever : time_of(unseen_.top()),
                               changing_.empty() ? kNever : changing_.top().first);
    return next <= latest_ ? std::optional(next) : std::nullopt;
  }

  // Brings the offers up to `at`. New nodes are opened only while needed, unless `all` is set.
  bool absorb(Time at, bool all) {
    const std::size_t before = changes_;
    while (!changing_.empty() && changing_.top().first <= at) {
      const NodeIndex node = changing_.top().second;
      changing_.pop();
      review(node, at);
    }
    all = all || search_.scope_.weighs_all;
    while (!unseen_.empty() && time_of(unseen_.top()) <= at && (all || !totals_.cover(search_.demand_))) {
      const NodeIndex node = unseen_.top() & UINT32_MAX;
      unseen_.pop();
      search_.steps_ += 4;
      if (!search_.demand_.required[node]) review(node, at);
    }
    return changes_ > before;
  }

  // Replaces the node's offer, and notes when to look at it again.
  void review(NodeIndex node, Time at) {
    if (!search_.may_use(node)) return;
    if (const auto old = offers_.extract(node)) totals_.add(old.mapped(), -1);
    const Calendar& calendar = search_.timeline_.node(node);
    std::optional<Time> again = earliest(calendar, at, [&](const Amounts& taken) {
      return search_.fit(node, taken, at).shortage(search_.scope_.floor) == Shortage::none;
    });
    if (again == at) {
      const Peak most = search_.peak(calendar, at);
      if (const auto offer = search_.offer_of(node, most.taken, at)) {
        offers_.emplace(node, *offer);
        totals_.add(*offer);
        ++changes_;
      }
      again = most.changes_at;
    }
    if (again) changing_.emplace(*again, node);
  }

  // The first start from `from` on for whose whole window `fits` holds.
  std::optional<Time> earliest(const Calendar& calendar, Time from, const auto& fits) const {
    CalendarReader reader(calendar, view_, from);
    Interval window;
    bool is_open = false;
    do {
      if (is_open ? reader.at() >= window.until : reader.at() > latest_) break;
      search_.steps_ += 3;
      if (!fits(reader.taken())) {
        is_open = false;
      } else if (!std::exchange(is_open, true)) {
        window = view_.window(reader.at());
      }
    } while (reader.step());
    search_.steps_ += 12 + reader.edges_read();
    return is_open ? std::optional(window.from) : std::nullopt;
  }

  // No start with these licences comes sooner.
  std::optional<Time> not_before(std::span<const LicenseNeed> needs, Time from) const {
    std::optional<Time> time = from;
    for (const LicenseNeed& need : needs) {
      const Calendar& calendar = search_.timeline_.license(need.license);
      time = earliest(calendar, *time, [&](const Amounts& taken) {
        return std::cmp_greater_equal(calendar.size() - taken.cpus, need.count);
      });
      if (!time) break;
    }
    return time;
  }

  // The first moment from `from` on at which nothing but nodes can be lacking.
  std::optional<Time> gate(Time from) const {
    for (auto at = view_.opening(from); at && *at <= latest_;) {
      if (search_.demand_.license_choices.empty()) return at;
      std::optional<Time> soonest;
      for (const std::vector<LicenseNeed>& choice : search_.demand_.license_choices) {
        if (const auto time = not_before(choice, *at)) soonest = std::min(*time, soonest.value_or(kNever));
      }
      if (!soonest || soonest == at) return soonest;
      at = view_.opening(*soonest);
    }
    return std::nullopt;
  }

  std::optional<Slot> choose_at(Time at) const {
    const auto has_offer = [&](NodeIndex node) { return offers_.contains(node); };
    const auto licenses = search_.licenses_at(at);
    if (!licenses || !std::ranges::all_of(search_.scope_.required, has_offer)) return std::nullopt;
    const Inventory& inventory = search_.timeline_.inventory();
    std::vector<Offer> offers;
    offers.reserve(offers_.size());
    for (const auto& [node, offer] : offers_) offers.push_back(offer);
    std::ranges::sort(offers, {}, [&](const Offer& offer) {
      return std::tuple(inventory.bucket_of(offer.node), offer.free_cpus, offer.node);
    });
    search_.steps_ += 8 * offers.size();
    auto parts = choose(search_.demand_, inventory, offers);
    return parts ? std::optional(Slot{at, {std::move(*parts), *licenses}}) : std::nullopt;
  }

  const Search& search_;
  const View& view_;
  Time latest_;
  LeastFirst<std::uint64_t> unseen_;
  LeastFirst<std::pair<Time, NodeIndex>> changing_;
  std::unordered_map<NodeIndex, Offer> offers_;
  OfferTotals totals_;
  std::size_t changes_ = 0;
};

std::optional<Slot> Search::find_later(Time latest, Time earliest) const {
  return Sweep(*this, latest).run(earliest);
}

}  // namespace allot::sched
