// When a waiting job takes its room from running ones.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {

View Scheduler::view_for(const Shape& shape, const Ticket& ticket) const {
  const Lane& lane = *shape.lane;
  return {now_, shape.least_minutes, ticket, lane.partition, lane.reservation, shape.qos, &preemption_};
}

Search Scheduler::planning_search_for(const Shape& shape, const Ticket& ticket) const {
  View view = view_for(shape, ticket);
  if (const Contender job = view.contender(); !preemption_.levels_below(job).empty())
    view.preempts = [this, job](const Occupant& other) { return preemption_.may_preempt(job, other, now_); };
  return {timeline_, *shape.need, std::move(view), steps_};
}

// If the room is already being cleared, books it and sets `is_preempting`.
std::optional<Decision> Scheduler::try_to_preempt(Entry& entry, bool& is_preempting) {
  const Shape& shape = *entry.shape;
  if (shape.is_wish || preemption_.levels_below({&shape.partition(), shape.qos}).empty() ||
      has_companions(entry))
    return std::nullopt;
  if (has_another_way(entry)) {
    walk_->put_off_preemption = true;
    return std::nullopt;
  }
  auto eviction = plan_eviction(search_for(shape, entry.ticket), preemption_);
  if (!eviction || !limits_allow(entry, *eviction)) return std::nullopt;
  if (!eviction->victims.empty()) return Preempt{entry.ticket.job, std::move(eviction->victims)};
  Search search = search_for(shape, entry.ticket);
  search.view().preempts = [](const Occupant& occupant) { return occupant.holding->is_leaving; };
  Slot slot{eviction->ready, std::move(eviction->placement)};
  Occupant occupant = search.occupant_for(slot);
  occupant.time.from = now_;  // The victims may leave early, and nothing is to come in behind them.
  occupant.is_preempting = is_preempting = true;
  entry.later_tasks.clear();
  entry.booking = std::make_unique<Booking>(timeline_, std::move(occupant), std::move(slot));
  walk_->is_full = true;
  return std::nullopt;
}

// Whether the job is already clearing room elsewhere, or could start in a partition that is no worse.
bool Scheduler::has_another_way(const Entry& entry) const {
  const auto found = manifold_.find(entry.ticket.job);
  if (found == manifold_.end()) return false;
  return std::ranges::any_of(found->second->shapes, [&](const auto& shape) {
    if (shape.get() == entry.shape || shape->obstacle) return false;
    const Ticket ticket = ticket_of(*found->second, *shape);
    const auto other = shape->entries.find(ticket);
    if (other == shape->entries.end()) return false;
    const Booking* booking = other->second->booking.get();
    if (booking != nullptr && booking->is_preempting()) return true;
    return ticket > entry.ticket &&
           shape->partition().spec.priority_tier() >= entry.shape->partition().spec.priority_tier() &&
           place_now(*found->second, *shape);
  });
}

}  // namespace allot::sched
