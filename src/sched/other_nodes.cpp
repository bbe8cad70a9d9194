// The search for nodes knows nothing of limits. Where those that it chose take a job over one, it is run
// again without the nodes that are to blame.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

constexpr int kMostSearches = 6;
constexpr std::uint64_t kStepsToWeighANode = 20;

pb::Allocation first_nodes_of(pb::Allocation allocation, int count) {
  allocation.mutable_shares()->DeleteSubrange(count, allocation.shares_size() - count);
  return allocation;
}

class Blame {
 public:
  Blame(Quotas& quotas, const Inventory& inventory, const Start& start, const Party& party)
      : quotas_(quotas), inventory_(inventory), start_(start), party_(party) {}

  NodeSet nodes_to_avoid(const pb::Limit& broken) const {
    if (auto spare = all_but_enough()) return std::move(*spare);
    return broken.tres() == "node" ? beyond_the_groups() : like_the_dearest(broken.tres());
  }

 private:
  NodeIndex index_of(const pb::NodeShare& share) const { return *inventory_.find_node(share.node()); }

  // A job that takes as many nodes as are free takes as many as its limits allow.
  std::optional<NodeSet> all_but_enough() const {
    const Shape& shape = *start_.shape;
    const auto is_allowed = [&](int count) {
      const pb::Allocation fewer = first_nodes_of(start_.allocation, count);
      return !quotas_.check(shape.ask_of(party_, &fewer));
    };
    int allowed = static_cast<int>(shape.demand().fewest_nodes);
    int most = start_.allocation.shares_size() - 1;
    if (!shape.demand().as_many_nodes_as_free || allowed > most) return std::nullopt;
    if (!is_allowed(allowed)) return std::nullopt;
    while (allowed < most) {
      const int middle = most - (most - allowed) / 2;
      is_allowed(middle) ? allowed = middle : most = middle - 1;
    }
    NodeSet spare = ~inventory_.no_nodes();
    for (int share = 0; share < allowed; ++share) spare.reset(index_of(start_.allocation.shares(share)));
    return spare;
  }

  // Each group with a limit on nodes keeps to those that it has, and as many of the chosen as it may add.
  NodeSet beyond_the_groups() const {
    NodeSet barred = inventory_.no_nodes();
    for (const Bound& bound : quotas_.rules_for(party_, start_.shape->partition().spec).bounds) {
      if (!bound.counts_nodes()) continue;
      NodeSet others = ~inventory_.no_nodes();
      for (const auto& [number, jobs] : bound.tally->total.nodes) {
        if (const auto node = inventory_.find_node(quotas_.census().name_of(number))) others.reset(*node);
      }
      std::uint64_t count = bound.tally->total.nodes.size();
      for (const pb::NodeShare& share : start_.allocation.shares()) {
        if (others[index_of(share)] && count++ < bound.value()) others.reset(index_of(share));
      }
      barred |= others;
    }
    return barred;
  }

  // Nodes of another kind may have smaller cores, fewer CPUs in all, or another type of GPU.
  NodeSet like_the_dearest(const std::string& tres) const {
    pb::Allocation alone;
    alone.add_shares();
    const auto amount = [&](const pb::NodeShare& share) {
      *alone.mutable_shares(0) = share;
      return tres_count(counted_tres(alone, start_.shape->partition().spec, quotas_.books().settings), tres);
    };
    return inventory_.bucket_with(index_of(*std::ranges::max_element(start_.allocation.shares(), {}, amount)))
        .nodes;
  }

  Quotas& quotas_;
  const Inventory& inventory_;
  const Start& start_;
  const Party& party_;
};

}  // namespace

std::optional<Start> Scheduler::start_on_other_nodes(const Entry& entry, const Start& first,
                                                     pb::Limit broken) {
  if (has_companions(entry) || broken.tres().starts_with("license/")) return std::nullopt;
  NodeSet barred = inventory().no_nodes();
  std::optional<Start> start;
  for (int search = 0; search < kMostSearches; ++search) {
    const Start& last = start ? *start : first;
    steps_ += kStepsToWeighANode * last.allocation.shares_size();
    const NodeSet more = Blame(policy_.quotas, inventory(), last, entry.party()).nodes_to_avoid(broken);
    if (more.is_subset_of(barred)) break;
    start = try_to_start(entry, barred |= more);
    if (!start) break;
    const auto hindrance = check(start->job, *entry.shape, entry.party(), &*start);
    if (!hindrance) return start;
    broken = hindrance->reason.limit().limit();
  }
  return std::nullopt;
}

}  // namespace allot::sched
