#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sched/shares/standing.h"

namespace allot::sched {

// Ranks users by a depth-first walk that takes each account's members in order of their level. Members are
// sorted through a heap, so that no step is long however many an account has.
class FairTreeWalk {
 public:
  explicit FairTreeWalk(std::uint32_t users = 0);

  bool is_done() const { return tiers_.empty(); }
  void step(std::span<Standing> tree);

 private:
  // The members of one account, or of several that are tied.
  struct Tier {
    std::uint32_t best_rank = 0;  // For its first user, who may be tied with users of the tier above.
    std::uint32_t unranked_at_start = 0;
    bool is_filled = false;
    std::vector<std::pair<double, Standing::Position>> heap;
    std::optional<double> level;  // Of those last taken from the heap, who all have `rank`.
    std::uint32_t rank = 0;
  };

  void fill(Tier& tier, std::span<const Standing> tree);
  void take_best(Tier& tier, std::span<Standing> tree);

  std::uint32_t users_;
  std::uint32_t unranked_;
  std::vector<Tier> tiers_;
  std::vector<Standing::Position> accounts_;  // Tied, and to be merged into the next tier.
  Standing::Position member_ = Standing::kNobody;
};

}  // namespace allot::sched
