#include "sched/reservation.h"

#include <algorithm>

namespace allot::sched {

const Interval* Reservation::current_or_next(Time time) const {
  const auto found = std::ranges::upper_bound(occurrences, time, {}, &Interval::until);
  return found == occurrences.end() ? nullptr : &*found;
}

bool Reservation::is_active(Time time) const {
  const Interval* occurrence = current_or_next(time);
  return occurrence != nullptr && occurrence->from <= time;
}

std::optional<Time> Reservation::next_change(Time time) const {
  const Interval* occurrence = current_or_next(time);
  if (occurrence == nullptr) return std::nullopt;
  return occurrence->from > time ? occurrence->from : occurrence->until;
}

bool Reservation::shuts_out(const Reservation* other) const {
  return other == nullptr || (other != this && !other->overlaps && (!overlaps || is_maintenance));
}

Time Reservation::cut_short(Time start, Time until) const {
  return !any_time && is_active(start) ? std::min(until, current_or_next(start)->until) : until;
}

}  // namespace allot::sched
