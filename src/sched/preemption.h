#pragma once

#include <optional>
#include <vector>

#include "sched/search.h"

namespace allot::sched {

// Which running jobs give way to which waiting ones.
class PreemptionRules {
 public:
  PreemptionRules(const model::PreemptPolicy& policy, std::span<const Partition> partitions);

  const model::PreemptPolicy& policy() const { return policy_; }
  pb::PreemptMode mode_of(const Partition* partition) const;

  // The tiers that give way to this partition, lowest first.
  std::span<const std::int64_t> tiers_below(const Partition& partition) const;

  // Whether a holding gives way to a tier above `tier`. One that is ending anyway counts, unless it is stuck.
  bool gives_way(const Occupant& occupant, std::int64_t tier, Time now) const;

 private:
  model::PreemptPolicy policy_;
  std::vector<std::int64_t> yielding_tiers_;
};

struct Eviction {
  Placement placement;
  std::vector<JobKey> victims;  // Those that have yet to be told.
  Time ready{};                 // When those that have been told will be gone.
};

// Makes room for a job that has none: from the lowest tiers that suffice, with as few victims as will do,
// and among equals with those that lose the least work.
std::optional<Eviction> plan_eviction(Search search, const PreemptionRules& rules);

}  // namespace allot::sched
