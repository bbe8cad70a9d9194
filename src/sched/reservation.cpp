#include "sched/reservation.h"

#include <algorithm>

#include "sched/placement.h"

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
  return other == nullptr ||
         (other != this && !other->is_maintenance && (is_maintenance || !other->overlaps));
}

bool Reservation::can_hold(const Demand& demand, const Inventory& inventory) const {
  if (any_nodes) return true;
  std::vector<Offer> offers;
  const NodeSet allowed = nodes & demand.candidates;
  for (auto node = allowed.find_first(); node != NodeSet::npos; node = allowed.find_next(node)) {
    const auto part = cpus.find(node);
    const Amounts outside{.cpus = part == cpus.end() ? 0 : inventory.nodes()[node].cpus() - part->second};
    const NodeFit fit(demand, inventory, node, outside);
    if (const auto most = fit.most()) offers.push_back({node, *most, fit.free_cpus()});
  }
  return choose(demand, inventory, offers).has_value();
}

Time Reservation::cut_short(Time start, Time until) const {
  if (any_time || overrun_minutes == kUnlimited || !is_active(start)) return until;
  const Time end = current_or_next(start)->until;
  return end >= until ? until : std::min(until, end + std::chrono::minutes{overrun_minutes});
}

}  // namespace allot::sched
