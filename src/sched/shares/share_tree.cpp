#include "sched/shares/share_tree.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace allot::sched {
namespace {

constexpr double kUnusedLevel = std::numeric_limits<double>::infinity();

double part_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

void weigh_among_siblings(Standing& standing, const Standing& head) {
  standing.effective_usage = part_of(standing.usage, head.usage);
  if (standing.defers) {
    standing.normal_shares = head.normal_shares;
    standing.level = kUnusedLevel;
    return;
  }
  standing.normal_shares = part_of(standing.shares, head.members_shares);
  if (standing.normal_shares == 0) return;
  standing.level =
      standing.effective_usage == 0 ? kUnusedLevel : standing.normal_shares / standing.effective_usage;
}

double classic_usage(const Standing& standing, const Standing& head) {
  return standing.normal_usage +
         (head.effective_usage - standing.normal_usage) * part_of(standing.shares, head.members_shares);
}

double depth_oblivious_usage(const Standing& standing, const Standing& head) {
  if (standing.normal_shares == 0 || standing.usage == 0 || head.effective_usage == 0)
    return standing.normal_usage;
  const double heads_ratio = head.effective_usage / head.normal_shares;
  const double local_ratio = (standing.usage / head.members_usage) / (standing.shares / head.members_shares);
  const bool goes_against_head = std::log(heads_ratio) * std::log(local_ratio) <= 0;
  const double say = goes_against_head ? 1 / (1 + std::pow(5 * std::log(heads_ratio), 2)) : 1;
  return heads_ratio * std::pow(local_ratio, say) * standing.normal_shares;
}

}  // namespace

void ShareTree::reset(const model::SharePolicy& policy, std::size_t expected_size) {
  algorithm_ = policy.algorithm;
  dampening_ = std::max(policy.dampening, 1U);
  standings_.clear();
  standings_.reserve(expected_size);
  users_ = progress_ = 0;
  stage_ = Stage::done;
}

void ShareTree::add(const Standing& standing) {
  if (positions_.size() <= raw(standing.id)) positions_.resize(std::size_t{raw(standing.id)} + 1);
  positions_[raw(standing.id)] = static_cast<Standing::Position>(standings_.size());
  Standing& added = standings_.emplace_back(standing);
  if (added.parent == Standing::kNobody) {
    added.defers = false;
  } else {
    const Standing& parent = standings_[added.parent];
    added.head = parent.defers ? parent.head : added.parent;
  }
  users_ += added.is_user ? 1 : 0;
  stage_ = Stage::summing;
}

const Standing* ShareTree::find(AssociationId id) const {
  if (raw(id) >= positions_.size()) return nullptr;
  const Standing::Position position = positions_[raw(id)];
  return position < standings_.size() && standings_[position].id == id ? &standings_[position] : nullptr;
}

void ShareTree::step() {
  const auto size = static_cast<Standing::Position>(standings_.size());
  switch (stage_) {
    case Stage::summing:
      sum(size - ++progress_);
      if (progress_ < size) return;
      progress_ = 0;
      stage_ = Stage::weighing;
      return;
    case Stage::weighing:
      weigh(standings_[progress_++]);
      if (progress_ < size) return;
      walk_ = FairTreeWalk(algorithm_ == model::ShareAlgorithm::fair_tree ? users_ : 0);
      break;
    case Stage::ranking: walk_.step(standings_); break;
    case Stage::done: return;
  }
  stage_ = walk_.is_done() ? Stage::done : Stage::ranking;
}

void ShareTree::sum(Standing::Position position) {
  if (position == Standing::kRootPosition) return;
  Standing& standing = standings_[position];
  standings_[standing.parent].usage += standing.usage;
  Standing& head = standings_[standing.head];
  if (standing.is_user || !standing.defers) standing.next_member = std::exchange(head.first_member, position);
  if (standing.defers) return;
  head.members_shares += standing.shares;
  head.members_usage += standing.usage;
}

void ShareTree::weigh(Standing& standing) const {
  using enum model::ShareAlgorithm;
  standing.normal_usage = standing.effective_usage =
      part_of(standing.usage, standings_[Standing::kRootPosition].usage);
  if (standing.head == Standing::kNobody) {
    standing.normal_shares = algorithm_ == fair_tree ? 0 : 1;
    standing.effective_usage = 1;
  } else if (const Standing& head = standings_[standing.head]; algorithm_ == fair_tree) {
    return weigh_among_siblings(standing, head);
  } else if (standing.defers) {
    standing.normal_shares = head.normal_shares;
    standing.effective_usage = head.effective_usage;
  } else {
    standing.normal_shares = head.normal_shares * part_of(standing.shares, head.members_shares);
    if (standing.head != Standing::kRootPosition)
      standing.effective_usage =
          (algorithm_ == classic ? classic_usage : depth_oblivious_usage)(standing, head);
  }
  if (standing.normal_shares > 0)
    standing.factor = std::exp2(-standing.effective_usage / standing.normal_shares / dampening_);
}

std::vector<const Standing*> ShareTree::path_to(const Standing& standing) const {
  std::vector path{&standing};
  while (path.back()->head != Standing::kNobody) path.push_back(&standings_[path.back()->head]);
  std::ranges::reverse(path);
  return path;
}

ShareTree::Fork ShareTree::fork_between(const Standing& behind, const Standing& ahead) const {
  const std::vector ours = path_to(behind);
  const std::vector theirs = path_to(ahead);
  const auto merit = algorithm_ == model::ShareAlgorithm::fair_tree ? &Standing::level : &Standing::factor;
  auto depth = static_cast<std::size_t>(std::ranges::mismatch(ours, theirs).in1 - ours.begin());
  Fork fork{.common = ours[depth - 1], .behind = &behind, .ahead = &ahead};
  for (; depth < std::max(ours.size(), theirs.size()); ++depth) {
    fork.behind = ours[std::min(depth, ours.size() - 1)];
    fork.ahead = theirs[std::min(depth, theirs.size() - 1)];
    if (fork.behind->*merit < fork.ahead->*merit) break;
  }
  return fork;
}

}  // namespace allot::sched
