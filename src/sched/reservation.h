#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "sched/demand.h"

namespace allot::sched {

struct Interval {
  Time from;
  Time until;  // Not included.
};

// What a reservation sets aside, and when. Who may use it is not the scheduler's concern.
struct Reservation {
  std::string name;
  NodeSet nodes;
  std::map<NodeIndex, std::uint32_t> cpus;  // Of each node that is not reserved whole.
  std::vector<LicenseNeed> licenses;
  std::vector<Interval> occurrences;  // In order, and at least one. The present one, if any, comes first.

  bool is_maintenance = false;
  bool overlaps = false;              // It may have what others have too.
  bool any_nodes = false;             // Its jobs may also use nodes that it does not hold...
  bool any_time = false;              // ...and may start before it, and run past it.
  std::uint32_t overrun_minutes = 0;  // For how long its jobs may run on after an occurrence, or kUnlimited.

  const Interval* current_or_next(Time time) const;
  bool is_active(Time time) const;
  std::optional<Time> next_change(Time time) const;

  // Whether it keeps the jobs of `other`, or those of no reservation, out of what both have. Maintenance
  // prevails over one that overlaps, and that over a plain one. Two of the former kinds share alike.
  bool shuts_out(const Reservation* other) const;

  // Whether the demand would fit in it if all were idle.
  bool can_hold(const Demand& demand, const Inventory& inventory) const;

  // When a job ends that starts in it at `start`, and would otherwise run until `until`.
  Time cut_short(Time start, Time until) const;
};

}  // namespace allot::sched
