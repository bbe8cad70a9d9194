#pragma once

#include <optional>
#include <vector>

#include "sched/preemption_rules.h"
#include "sched/search.h"

namespace allot::sched {

struct Eviction {
  Placement placement;
  std::vector<JobKey> victims;  // Those that have yet to be told.
  Time ready{};                 // When those that have been told will be gone.
};

// Makes room for a job that has none: from the lowest levels that suffice, with as few victims as will do,
// and among equals with those that lose the least work.
std::optional<Eviction> plan_eviction(Search search, const PreemptionRules& rules);

}  // namespace allot::sched
