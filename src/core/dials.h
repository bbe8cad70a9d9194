#pragma once

#include <functional>
#include <vector>

#include "sched/demand.h"

namespace allot::core {

// One way to ask for less: any value from `least` up to, and not including, `asked`. What is only there or
// not there goes from 0 to 1.
struct Dial {
  std::uint64_t least = 0;
  std::uint64_t asked = 1;
  std::function<void(pb::JobRequest& patch, std::uint64_t value)> set;
};

// All that the request offers, those that give up least first. `demand` supplies what it left to defaults.
// The request must outlive them.
std::vector<Dial> dials_for(const pb::JobRequest& request, const sched::Demand& demand,
                            std::uint32_t time_limit_minutes, const sched::Inventory& inventory);

}  // namespace allot::core
