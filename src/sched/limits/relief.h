#pragma once

#include <vector>

#include "sched/limits/gauge.h"

namespace allot::sched {

// Who uses a limit that holds a job back, and when they will have left enough of it.
struct Relief {
  std::vector<JobKey> first_users;  // Those that end soonest.
  std::uint32_t users = 0;
  Time when = kNever;  // If every job runs to its time limit, and no other starts.
};

// When a pledge that goes on dwindling as it does now will be down to so many minutes. It is after `now`.
Time when_down_to(const Pledge& pledge, std::uint64_t minutes, Time now);

// `level` must be broken. Only the jobs that end soonest are searched, up to a fixed number.
Relief find_relief(const Books& books, const Bound& bound, const Level& level, std::size_t most_named);

}  // namespace allot::sched
