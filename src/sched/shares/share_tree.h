#pragma once

#include <vector>

#include "model/config.h"
#include "sched/shares/fair_tree.h"

namespace allot::sched {

// Shares and usage at one moment, and the factors that follow from them. Fill it, then step it until it is
// done. A step takes constant time, or logarithmic in the number of an account's members.
class ShareTree {
 public:
  void reset(const model::SharePolicy& policy, std::size_t expected_size);

  // Takes the first six fields. The root comes first, and any other after its parent.
  void add(const Standing& standing);

  bool is_done() const { return stage_ == Stage::done; }
  void step();

  model::ShareAlgorithm algorithm() const { return algorithm_; }
  std::span<const Standing> standings() const { return standings_; }
  const Standing* find(AssociationId id) const;

  // The two branches, one leading to each user, at the highest level where the first is behind.
  struct Fork {
    const Standing* common;  // The lowest account above both.
    const Standing* behind;
    const Standing* ahead;
  };
  Fork fork_between(const Standing& behind, const Standing& ahead) const;

 private:
  enum class Stage { summing, weighing, ranking, done };

  void sum(Standing::Position position);
  void weigh(Standing& standing) const;
  std::vector<const Standing*> path_to(const Standing& standing) const;

  model::ShareAlgorithm algorithm_{};
  double dampening_ = 1;
  std::vector<Standing> standings_;
  std::vector<Standing::Position> positions_;  // By id. What earlier fillings left here is harmless.
  std::uint32_t users_ = 0;
  Stage stage_ = Stage::done;
  Standing::Position progress_ = 0;
  FairTreeWalk walk_;
};

}  // namespace allot::sched
