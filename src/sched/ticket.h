#pragma once

#include <compare>
#include <cstdint>
#include <limits>

#include "base/ids.h"

namespace allot::sched {

// A job's place in the queue, for one of the ways in which it could run. The least ticket goes first.
struct Ticket {
  std::int64_t precedence = 0;  // Lower for a preemptor, a reservation, a higher tier and a higher priority.
  std::int64_t seniority = 0;   // Parts equal priorities by what rounding has hidden: age, or nice.
  std::uint64_t rank = 0;
  std::uint32_t task = 0;
  JobKey job{};
  std::uint32_t choice = 0;  // Among the job's own tickets.

  auto operator<=>(const Ticket&) const = default;

  std::uint32_t priority() const { return -static_cast<std::uint32_t>(precedence); }
};

inline constexpr Ticket kAheadOfAll{.precedence = std::numeric_limits<std::int64_t>::min()};
inline constexpr Ticket kBehindAll{.precedence = std::numeric_limits<std::int64_t>::max()};

}  // namespace allot::sched
