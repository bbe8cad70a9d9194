// The choice of nodes where the network does not matter.

#include "sched/selection.h"

#include <algorithm>
#include <bit>
#include <map>

namespace allot::sched::selection {
namespace {

constexpr std::int64_t kSearchSteps = 100'000;
constexpr int kBlends = 10;

// Gives each node that is added a place in one quota, moving those before it if that makes room. Such sets of
// nodes form a matroid, so adding the best nodes first yields the best set.
class QuotaFiller {
 public:
  explicit QuotaFiller(std::span<const Quota> quotas) : holders_(quotas.size()) {
    for (const Quota& quota : quotas) vacancies_.push_back(quota.count);
  }

  bool is_full() const { return std::ranges::all_of(vacancies_, std::logical_not{}); }

  bool add(std::uint16_t fits) {
    std::uint32_t tried = 0;
    return seat(fits, tried);
  }

 private:
  bool seat(std::uint16_t fits, std::uint32_t& tried) {
    while (const std::uint32_t open = fits & ~tried) {
      const int quota = std::countr_zero(open);
      tried |= 1U << quota;
      if (vacancies_[quota] > 0) {
        --vacancies_[quota];
      } else if (!move_one_out(quota, tried)) {
        continue;
      }
      ++holders_[quota][fits];
      return true;
    }
    return false;
  }

  bool move_one_out(int quota, std::uint32_t& tried) {
    for (auto& [fits, count] : holders_[quota]) {
      if (count == 0 || !seat(fits, tried)) continue;
      --count;
      return true;
    }
    return false;
  }

  std::vector<std::uint32_t> vacancies_;
  std::vector<std::map<std::uint16_t, std::uint32_t>> holders_;  // Counted by the quotas that they fit.
};

// Puts the caller's favourite among `others` in place of the last of the chosen, if it is enough.
void tighten(Bids& chosen, Worth worth, std::span<const Bid> others, const Goal& goal) {
  Bid& last = chosen.back();
  worth.add(last.worth(), -1);
  for (const Bid& other : others) {
    if (other.rank < last.rank && other.weight <= last.weight &&
        Worth(worth).add(other.worth()).covers(goal.need))
      last = other;
  }
}

Bids sorted_by(std::span<const Bid> bids, const auto& key) {
  Bids sorted(bids.begin(), bids.end());
  std::ranges::stable_sort(sorted, std::greater{},
                           [&](const Bid& bid) { return std::pair(bid.is_required, key(bid)); });
  return sorted;
}

Goal without(Goal goal, std::int64_t Worth::* part) {
  goal.need.*part = 0;
  return goal;
}

// Orders the bids by blends of their tasks and GPUs, and moves the blend towards whichever falls short.
std::optional<Bids> blend(std::span<const Bid> bids, const Goal& goal) {
  constexpr std::int64_t kWhole = 1 << kBlends;
  for (std::int64_t for_tasks = kWhole / 2, change = kWhole / 4; change > 0; change /= 2) {
    const Bids sorted = sorted_by(bids, [&](const Bid& bid) {
      return static_cast<double>(for_tasks * bid.tasks) / static_cast<double>(goal.need.tasks) +
             static_cast<double>((kWhole - for_tasks) * bid.gpus) / static_cast<double>(goal.need.gpus);
    });
    if (auto chosen = take_first(sorted, goal)) return chosen;
    for_tasks += take_first(sorted, without(goal, &Worth::gpus)) ? -change : change;
  }
  return std::nullopt;
}

// Among nodes that are alike but for their tasks, only those with the most need be tried.
std::optional<Bids> search_nodes(std::span<const Bid> bids, const Goal& goal, std::int64_t size) {
  const Bids sorted =
      sorted_by(bids, [](const Bid& bid) { return std::tuple(bid.gpus, bid.quotas, bid.tasks); });
  const auto required = std::span(sorted).first(goal.need.required);
  const auto others = std::span(sorted).subspan(required.size());
  std::vector<Item> items(others.size());
  for (std::size_t at = others.size(); at-- > 0;) {
    const bool leads = at + 1 < others.size() && others[at + 1].gpus == others[at].gpus &&
                       others[at + 1].quotas == others[at].quotas;
    items[at] = {others[at].worth(), leads ? items[at + 1].outdoes_until : at + 1};
  }
  return search_subsets(items, size - required.size(), Worth(goal.need).add(worth_of(required), -1),
                        [&](std::span<const std::size_t> picked) {
                          Bids tried(required.begin(), required.end());
                          for (const std::size_t at : picked) tried.push_back(others[at]);
                          return take_first(tried, goal);
                        });
}

constexpr std::int64_t Worth::* kSearchedParts[] = {&Worth::nodes, &Worth::tasks, &Worth::gpus};

// Whether the best `count` items in each part, taken one part at a time, are enough.
bool has_hope(std::span<const Item> items, std::size_t count, const Worth& need) {
  return std::ranges::all_of(kSearchedParts, [&](auto part) {
    std::vector<std::int64_t> values;
    for (const Item& item : items) values.push_back(item.worth.*part);
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(count), std::greater{});
    std::int64_t sum = 0;
    for (const std::int64_t value : std::span(values).first(count)) sum += value;
    return sum >= need.*part;
  });
}

}  // namespace

Worth worth_of(std::span<const Bid> bids) {
  Worth worth;
  for (const Bid& bid : bids) worth.add(bid.worth());
  return worth;
}

bool Goal::allows(std::int64_t nodes) const {
  return need.nodes <= nodes && nodes <= most_nodes && nodes % step == 0 &&
         (sizes.empty() || std::ranges::binary_search(sizes, static_cast<std::uint32_t>(nodes)));
}

std::optional<std::int64_t> Goal::largest_size(std::int64_t at_most) const {
  for (std::int64_t nodes = std::min(at_most, most_nodes); nodes >= need.nodes; --nodes) {
    if (allows(nodes)) return nodes;
  }
  return std::nullopt;
}

std::optional<Bids> take_first(std::span<const Bid> bids, const Goal& goal) {
  Bids chosen;
  Bids passed_over;
  if (!goal.quotas.empty()) {
    QuotaFiller filler(goal.quotas);
    for (const Bid& bid : bids)
      (filler.add(bid.quotas) || bid.is_required ? chosen : passed_over).push_back(bid);
    if (!filler.is_full()) return std::nullopt;
    bids = passed_over;
  }
  Worth worth = worth_of(chosen);
  const std::size_t out_of_turn = chosen.size();
  for (; !worth.covers(goal.need) || !goal.allows(worth.nodes); bids = bids.subspan(1)) {
    if (bids.empty() || worth.nodes >= goal.most_nodes) return std::nullopt;
    chosen.push_back(bids.front());
    worth.add(bids.front().worth());
  }
  if (goal.ends_tightly && chosen.size() > out_of_turn) tighten(chosen, worth, bids, goal);
  return chosen;
}

// With only tasks or only GPUs to add up, the roomiest nodes are enough if any are. With both, and a bound on
// the nodes, it is a knapsack.
std::optional<Bids> anywhere(std::span<const Bid> bids, const Goal& goal) {
  const auto size = goal.largest_size(std::ssize(bids));
  if (!size || !worth_of(bids).covers(goal.need)) return std::nullopt;
  if (auto chosen = take_first(bids, goal)) return chosen;

  const Bids by_tasks = sorted_by(bids, [](const Bid& bid) { return std::pair(bid.tasks, bid.gpus); });
  if (auto chosen = take_first(by_tasks, goal); chosen || goal.need.gpus == 0) return chosen;
  const Bids by_gpus = sorted_by(bids, [](const Bid& bid) { return std::pair(bid.gpus, bid.tasks); });
  if (auto chosen = take_first(by_gpus, goal); chosen || goal.need.tasks == 0) return chosen;

  if (!take_first(by_tasks, without(goal, &Worth::gpus)) ||
      !take_first(by_gpus, without(goal, &Worth::tasks)))
    return std::nullopt;
  if (auto chosen = blend(bids, goal)) return chosen;
  return search_nodes(bids, goal, *size);
}

// The fewest nodes, and among those the ones from the shortest run.
std::optional<Bids> in_a_row(std::span<const Bid> bids, const Goal& goal) {
  Bids row(bids.begin(), bids.end());
  std::ranges::sort(row, {}, &Bid::node);
  std::span<const Bid> best;
  std::size_t best_run = 0;
  for (std::span<const Bid> rest = row; !rest.empty();) {
    const auto gap =
        std::ranges::adjacent_find(rest, [](const Bid& a, const Bid& b) { return a.node + 1 != b.node; });
    const auto run = rest.first(gap == rest.end() ? rest.size() : gap - rest.begin() + 1);
    rest = rest.subspan(run.size());

    Worth worth;  // Of the nodes from `first` to `end`, the fewest that cover the need.
    for (std::size_t first = 0, end = 0; first < run.size(); worth.add(run[first++].worth(), -1)) {
      while (end < run.size() && !worth.covers(goal.need)) worth.add(run[end++].worth());
      if (!worth.covers(goal.need)) break;
      const auto listed = std::ranges::lower_bound(goal.sizes, static_cast<std::uint32_t>(end - first));
      const std::size_t size = listed == goal.sizes.end() ? end - first : *listed;
      if (first + size > run.size() || !goal.allows(static_cast<std::int64_t>(size))) continue;
      if (!best.empty() && std::pair(best.size(), best_run) <= std::pair(size, run.size())) continue;
      best = run.subspan(first, size);
      best_run = run.size();
    }
  }
  return best.empty() ? std::nullopt : std::optional(Bids(best.begin(), best.end()));
}

std::optional<Bids> search_subsets(
    std::span<const Item> items, std::size_t count, const Worth& need,
    const std::function<std::optional<Bids>(std::span<const std::size_t>)>& accept) {
  if (count > items.size() || !has_hope(items, count, need)) return std::nullopt;
  std::vector<Worth> best_from(items.size() + 1);
  for (std::size_t at = items.size(); at-- > 0;) {
    for (const auto part : kSearchedParts)
      best_from[at].*part = std::max(best_from[at + 1].*part, items[at].worth.*part);
  }
  std::vector<std::size_t> picked;
  Worth worth;
  std::size_t next = 0;
  for (std::int64_t steps = 0; steps < kSearchSteps; ++steps) {
    const std::size_t missing = count - picked.size();
    const bool may_do = missing <= items.size() - next &&
                        Worth(worth).add(best_from[next], static_cast<std::int64_t>(missing)).covers(need);
    if (may_do && missing > 0) {
      worth.add(items[next].worth);
      picked.push_back(next++);
      continue;
    }
    if (may_do) {
      if (auto chosen = accept(picked)) return chosen;
      steps += worth.nodes;
    }
    if (picked.empty()) break;
    worth.add(items[picked.back()].worth, -1);
    next = items[picked.back()].outdoes_until;
    picked.pop_back();
  }
  return std::nullopt;
}

}  // namespace allot::sched::selection
