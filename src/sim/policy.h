#pragma once

#include <string_view>

#include "sim/replay.h"

namespace allot::sim {

// A textbook policy, as settings of the one scheduler.
struct Policy {
  std::string_view name;
  bool backfill;
  std::uint32_t plan_depth;  // How many waiting jobs hold a planned start.
};

inline constexpr Policy kPolicies[] = {
    {"fcfs", false, 1},
    {"easy", true, 1},
    {"conservative", true, kMostJobs},
};

// One pool of processors, served in order of submission, with no limits.
Setup setup_for(const Policy& policy, std::uint32_t processors);

}  // namespace allot::sim
