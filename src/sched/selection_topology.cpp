// The choice of nodes in a tree of switches, or in blocks.

#include <algorithm>
#include <map>
#include <queue>
#include <unordered_map>

#include "sched/selection.h"

namespace allot::sched::selection {
namespace {

// The bids from one leaf switch or block, in order of preference.
struct Group {
  std::uint32_t number = 0;
  Bids bids;
  Worth worth;
};
using Groups = std::vector<const Group*>;

// Groups `span` neighbouring units into one. Nodes outside the topology make the last group.
std::vector<Group> group_bids(std::span<const Bid> bids, const Topology& topology, std::uint32_t span = 1) {
  std::vector<Group> groups;
  std::unordered_map<std::uint32_t, std::size_t> places;
  for (const Bid& bid : bids) {
    const std::uint32_t unit = topology.unit_of(bid.node);
    const std::uint32_t number = unit == Topology::kOutside ? unit : unit / span;
    const auto [place, is_new] = places.try_emplace(number, groups.size());
    if (is_new) groups.push_back({number});
    groups[place->second].bids.push_back(bid);
    groups[place->second].worth.add(bid.worth());
  }
  std::ranges::sort(groups, {}, &Group::number);
  return groups;
}

// Fills the groups in their order.
std::optional<Bids> within(std::span<const Group* const> groups, const Goal& goal) {
  Bids bids;
  for (const Group* group : groups) bids.insert(bids.end(), group->bids.begin(), group->bids.end());
  if (goal.need.required > 0) std::ranges::stable_partition(bids, &Bid::is_required);
  return anywhere(bids, goal);
}

// The part of the need that a group could meet.
double reach(const Worth& worth, const Worth& need) {
  double least = static_cast<double>(worth.nodes) / static_cast<double>(need.nodes);
  if (need.tasks > 0)
    least = std::min(least, static_cast<double>(worth.tasks) / static_cast<double>(need.tasks));
  if (need.gpus > 0)
    least = std::min(least, static_cast<double>(worth.gpus) / static_cast<double>(need.gpus));
  return least;
}

// After the groups with required nodes come the largest, until one would complete the job. Then the smallest
// such ends it.
Groups best_fit(const Groups& largest_first, const Worth& need) {
  Groups chosen;
  Worth worth;
  for (auto next = largest_first.begin(); next != largest_first.end() && !worth.covers(need); ++next) {
    const auto completes = [&](const Group* group) { return Worth(worth).add(group->worth).covers(need); };
    const Group* group = *next;
    if (completes(group)) {
      for (const Group* other : std::span(next, largest_first.end())) {
        if (completes(other) && reach(other->worth, need) < reach(group->worth, need)) group = other;
      }
    }
    chosen.push_back(group);
    worth.add(group->worth);
  }
  return chosen;
}

std::optional<Bids> in_few_groups(Groups groups, const Goal& goal, std::size_t limit) {
  std::ranges::stable_sort(groups, std::greater{}, [&](const Group* group) {
    return std::pair(group->worth.required > 0, reach(group->worth, goal.need));
  });
  if (const Groups fitted = best_fit(groups, goal.need); fitted.size() <= limit) {
    if (auto chosen = within(fitted, goal); chosen || fitted.size() == groups.size()) return chosen;
  }
  if (auto chosen = within(groups, goal); !chosen || groups.size() <= limit) return chosen;

  Groups tried;
  Worth need = goal.need;
  std::vector<Item> others;
  for (const Group* group : groups) {
    if (group->worth.required > 0) {
      tried.push_back(group);
      need.add(group->worth, -1);
    } else {
      others.push_back({group->worth, others.size() + 1});
    }
  }
  const std::size_t fixed = tried.size();
  if (fixed > limit) return std::nullopt;
  return search_subsets(others, limit - fixed, need, [&](std::span<const std::size_t> picked) {
    tried.resize(fixed);
    for (const std::size_t at : picked) tried.push_back(groups[fixed + at]);
    return within(tried, goal);
  });
}

// A switch or a block that might hold the whole job.
struct Domain {
  std::uint32_t level = 0;
  Groups groups;
  Worth worth;

  void add(const Group& group) {
    groups.push_back(&group);
    worth.add(group.worth);
  }
};

// The lowest domain that holds the job. Among those, the one that needs the fewest nodes, then the fullest.
std::optional<Bids> in_one_domain(const std::map<std::uint32_t, Domain>& domains, const Goal& goal,
                                  std::size_t limit) {
  std::vector<const Domain*> hopeful;
  for (const auto& [number, domain] : domains) {
    if (domain.worth.covers(goal.need)) hopeful.push_back(&domain);
  }
  std::ranges::stable_sort(
      hopeful, {}, [](const Domain* domain) { return std::pair(domain->level, domain->worth.nodes); });
  std::optional<Bids> best;
  std::uint32_t level = 0;
  for (const Domain* domain : hopeful) {
    if (best && (domain->level > level || std::ssize(*best) == goal.need.nodes)) break;
    level = domain->level;
    auto chosen = in_few_groups(domain->groups, goal, limit);
    if (chosen && (!best || chosen->size() < best->size())) best = std::move(chosen);
  }
  return best;
}

// The rule for jobs of some sizes. Both spans count base blocks.
struct BlockRule {
  std::int64_t most_nodes = 0;  // That the same rule holds for.
  std::uint32_t whole_span = 1;
  std::uint32_t part_span = 1;
  std::size_t most_parts = 1;
};

BlockRule rule_for(std::int64_t nodes, const Topology& topology) {
  const std::vector<std::uint32_t>& sizes = topology.block_sizes();
  const auto whole = std::ranges::lower_bound(sizes, static_cast<std::uint32_t>(nodes));
  if (whole == sizes.begin()) return {.most_nodes = *whole};
  const std::uint32_t part = *std::prev(whole);
  const auto parts = divide_up<std::int64_t>(nodes, part);
  return {parts * part, whole == sizes.end() ? Topology::kOutside : *whole / sizes[0], part / sizes[0],
          static_cast<std::size_t>(parts)};
}

std::map<std::uint32_t, Domain> whole_blocks(const std::vector<Group>& parts, const BlockRule& rule) {
  std::map<std::uint32_t, Domain> blocks;
  for (const Group& part : parts) {
    if (part.number != Topology::kOutside) blocks[part.number * rule.part_span / rule.whole_span].add(part);
  }
  return blocks;
}

std::optional<Bids> in_one_block(std::span<const Bid> bids, Goal goal, const Topology& topology) {
  if (!anywhere(bids, goal)) return std::nullopt;
  const std::int64_t most = std::min(goal.most_nodes, std::ssize(bids));
  std::vector<Group> parts;
  std::uint32_t span = 0;
  for (; goal.need.nodes <= most; goal.need.nodes = goal.most_nodes + 1) {
    const BlockRule rule = rule_for(goal.need.nodes, topology);
    goal.most_nodes = std::min(most, rule.most_nodes);
    if (std::exchange(span, rule.part_span) != rule.part_span) parts = group_bids(bids, topology, span);
    if (auto chosen = in_one_domain(whole_blocks(parts, rule), goal, rule.most_parts)) return chosen;
  }
  return std::nullopt;
}

// Cuts a block's bids into segments, each from its largest parts.
void cut_segments(const Domain& block, std::size_t size, std::size_t most_parts,
                  std::vector<Group>& segments) {
  using Rest = std::span<const Bid>;
  const auto is_smaller = [](Rest a, Rest b) {
    return std::tuple(a[0].is_required, a.size(), b[0].node) <
           std::tuple(b[0].is_required, b.size(), a[0].node);
  };
  std::priority_queue<Rest, std::vector<Rest>, decltype(is_smaller)> parts(is_smaller);
  for (const Group* part : block.groups) parts.emplace(part->bids);
  while (true) {
    Group segment;
    for (std::size_t used = 0; used < most_parts && !parts.empty() && segment.bids.size() < size; ++used) {
      const Rest part = parts.top();
      const Rest taken = part.first(std::min(part.size(), size - segment.bids.size()));
      segment.bids.insert(segment.bids.end(), taken.begin(), taken.end());
      parts.pop();
      if (taken.size() < part.size()) parts.push(part.subspan(taken.size()));
    }
    if (segment.bids.size() < size) return;
    segment.worth = worth_of(segment.bids);
    segments.push_back(std::move(segment));
  }
}

// Takes segments from the fullest blocks, or failing that the segments with the most tasks, or the most GPUs.
std::optional<Bids> in_segments(std::span<const Bid> bids, Goal goal, const Topology& topology,
                                std::uint32_t size) {
  const BlockRule rule = rule_for(size, topology);
  goal.step = size;
  for (const auto part : {&Worth::nodes, &Worth::tasks, &Worth::gpus}) {
    if (goal.need.*part == 0) continue;
    const auto merit = [&](const Worth& worth) { return std::pair(worth.required > 0, worth.*part); };
    Bids row(bids.begin(), bids.end());
    std::ranges::stable_sort(row, std::greater{}, [&](const Bid& bid) { return merit(bid.worth()); });
    const std::vector<Group> parts = group_bids(row, topology, rule.part_span);
    std::vector<Domain> blocks;
    for (auto& [number, block] : whole_blocks(parts, rule)) blocks.push_back(std::move(block));
    std::ranges::stable_sort(blocks, {}, [](const Domain& block) { return block.worth.nodes; });

    std::vector<Group> segments;
    for (const Domain& block : blocks) cut_segments(block, size, rule.most_parts, segments);
    std::ranges::stable_sort(segments, std::greater{},
                             [&](const Group& segment) { return merit(segment.worth); });
    row.clear();
    for (const Group& segment : segments) row.insert(row.end(), segment.bids.begin(), segment.bids.end());
    if (auto chosen = take_first(row, goal)) return chosen;
  }
  return std::nullopt;
}

// Nodes that topology.conf leaves out may run a job among themselves.
std::optional<Bids> outside(std::span<const Bid> bids, const Goal& goal, const Topology& topology) {
  Bids left_out;
  std::ranges::copy_if(bids, std::back_inserter(left_out),
                       [&](const Bid& bid) { return topology.unit_of(bid.node) == Topology::kOutside; });
  return anywhere(left_out, goal);
}

}  // namespace

std::optional<Bids> in_tree(std::span<const Bid> bids, const Goal& goal, const Topology& topology,
                            std::size_t most_leaves) {
  const std::vector<Group> leaves = group_bids(bids, topology);
  std::map<std::uint32_t, Domain> switches;
  for (const Group& leaf : leaves) {
    if (leaf.number == Topology::kOutside) continue;
    for (const std::uint32_t number : topology.units()[leaf.number].above) {
      const Topology::Unit& unit = topology.units()[number];
      if (!unit.is_twin) switches.try_emplace(number, Domain{unit.level}).first->second.add(leaf);
    }
  }
  if (auto chosen = in_one_domain(switches, goal, most_leaves)) return chosen;
  return outside(bids, goal, topology);
}

std::optional<Bids> in_blocks(std::span<const Bid> bids, const Goal& goal, const Topology& topology,
                              std::uint32_t segment_nodes) {
  Goal unbroken = goal;
  if (segment_nodes > 0) unbroken.most_nodes = std::min<std::int64_t>(goal.most_nodes, segment_nodes);
  auto chosen = in_one_block(bids, unbroken, topology);
  if (!chosen && segment_nodes > 0) chosen = in_segments(bids, goal, topology, segment_nodes);
  return chosen ? chosen : outside(bids, goal, topology);
}

}  // namespace allot::sched::selection
