#include "sched/shares/fair_tree.h"

#include <algorithm>

namespace allot::sched {

FairTreeWalk::FairTreeWalk(std::uint32_t users) : users_(users), unranked_(users) {
  if (users == 0) return;
  accounts_.push_back(Standing::kRootPosition);
  tiers_.push_back({.best_rank = users, .unranked_at_start = users});
}

void FairTreeWalk::step(std::span<Standing> tree) {
  Tier& tier = tiers_.back();
  if (!tier.is_filled) return fill(tier, tree);
  const bool is_tie_open = !tier.heap.empty() && tier.level == tier.heap.front().first;
  if (!is_tie_open && !accounts_.empty()) {
    tiers_.push_back({.best_rank = tier.rank, .unranked_at_start = unranked_});
  } else if (tier.heap.empty()) {
    tiers_.pop_back();
  } else {
    take_best(tier, tree);
  }
}

void FairTreeWalk::fill(Tier& tier, std::span<const Standing> tree) {
  if (member_ != Standing::kNobody) {
    tier.heap.emplace_back(tree[member_].level, member_);
    std::ranges::push_heap(tier.heap);
    member_ = tree[member_].next_member;
  } else if (!accounts_.empty()) {
    member_ = tree[accounts_.back()].first_member;
    accounts_.pop_back();
  } else {
    tier.is_filled = true;
  }
}

void FairTreeWalk::take_best(Tier& tier, std::span<Standing> tree) {
  const auto [level, position] = tier.heap.front();
  std::ranges::pop_heap(tier.heap);
  tier.heap.pop_back();
  if (tier.level != level) {
    tier.level = level;
    tier.rank = unranked_ == tier.unranked_at_start ? tier.best_rank : unranked_;
  }
  if (tree[position].is_user) {
    tree[position].factor = static_cast<double>(tier.rank) / users_;
    --unranked_;
  } else {
    accounts_.push_back(position);
  }
}

}  // namespace allot::sched
