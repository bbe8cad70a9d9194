// Books the earliest start for a job that cannot start now.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {

void Scheduler::plan(Entry& entry) {
  const Shape& shape = *entry.shape;
  const bool is_leader = shape.lane->leader && shape.lane->leader->ticket == entry.ticket;
  entry.is_planned =
      settings_.backfill && can_be_planned(entry) && (walk_->planned < settings_.plan_depth || is_leader);
  walk_->is_full = walk_->is_full || entry.is_planned || entry.booking;
  if (has_companions(entry)) return plan_together(entry);
  if (entry.is_planned) {
    steps_ += timeline_.refresh_outlook(SIZE_MAX);
    rebook(entry.booking, shape, entry.ticket);
  } else {
    entry.booking.reset();
  }
  plan_later_tasks(entry);
}

// Each task counts against the plan's depth, and sees the bookings of those before it.
void Scheduler::plan_later_tasks(Entry& entry) {
  auto& bookings = entry.later_tasks;
  const std::uint32_t depth_left = settings_.plan_depth - std::min(settings_.plan_depth, walk_->planned);
  const std::uint32_t tasks =
      entry.booking ? std::min({tasks_of(entry.ticket.job), settings_.array_plan_depth, depth_left}) : 0;
  std::size_t booked = 0;
  for (Ticket ticket = entry.ticket; booked + 1 < tasks; ++booked) {
    if (booked == bookings.size()) bookings.emplace_back();
    ++ticket.task;
    rebook(bookings[booked], *entry.shape, ticket);
    if (!bookings[booked]) break;
  }
  bookings.resize(booked);
}

// A booking that still holds is kept, unless there is an earlier start.
void Scheduler::rebook(std::unique_ptr<Booking>& booking, const Shape& shape, const Ticket& ticket) {
  const Search search = planning_search_for(shape, ticket);
  if (booking) {
    const bool is_current = !booking->is_preempting() && booking->start() + kBookingPatience > now_;
    if (!is_current || !search.fits(booking->placement(), std::max(booking->start(), now_ + kInstant)))
      booking.reset();
  }
  if (auto slot = search.find_later(booking ? booking->start() - kInstant : now_ + settings_.plan_window)) {
    Occupant occupant = search.occupant_for(*slot);
    booking = std::make_unique<Booking>(timeline_, std::move(occupant), std::move(*slot));
  }
}

std::uint32_t Scheduler::tasks_of(JobKey job) const {
  const auto found = manifold_.find(job);
  return found == manifold_.end() ? 1 : found->second->tasks;
}

}  // namespace allot::sched
