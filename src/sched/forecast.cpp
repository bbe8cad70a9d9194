// Where a waiting job stands, and when it is likely to start.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {

std::uint32_t Scheduler::priority_of(const Credentials& job, const Shape& shape) const {
  return ticket_at(ranking_.place(job, shape.backlog.points(), 0, 0), job, shape).priority();
}

pb::PriorityFactors Scheduler::factors_of(const Credentials& job, const Shape& shape) const {
  pb::PriorityFactors factors;
  if (ranking_.is_multifactor() && job.set_priority == 0) {
    factors = shape.factors;
    factors.set_age(ranking_.age_points(job.aging_since));
    const PartyPriorities::Points points = ranking_.parties().points(job.party);
    factors.set_fair_share(points.fair_share);
    factors.set_association(points.association);
    factors.set_qos(points.qos);
    factors.set_site(job.site_factor);
  }
  if (const pb::Qos* qos = policy_.registry.find(job.party.qos)) factors.set_qos_name(qos->name());
  factors.set_partition_name(shape.partition().spec.name());
  factors.set_nice(job.nice);
  factors.set_total(priority_of(job, shape));
  return factors;
}

bool Scheduler::leads(const Candidate& candidate) const {
  return std::ranges::any_of(candidate.shapes, [&](const auto& shape) {
    return shape->lane->leader && shape->lane->leader->ticket.job == candidate.credentials.job;
  });
}

// Where it would start at once, unless a limit would hold it.
std::optional<Placement> Scheduler::place_now(const Candidate& candidate, const Shape& shape) const {
  const Credentials& job = candidate.credentials;
  if (shape.obstacle || check(job.job, shape, job.party)) return std::nullopt;
  std::optional<Placement> placement = search_for(shape, ticket_of(candidate, shape)).find_now();
  if (placement && check(shape, job.party, *placement)) return std::nullopt;
  return placement;
}

bool Scheduler::would_start(const Candidate& candidate) const {
  return std::ranges::any_of(candidate.shapes,
                             [&](const auto& shape) { return place_now(candidate, *shape).has_value(); });
}

std::optional<Forecast> Scheduler::planned_start(const Candidate& candidate) const {
  std::optional<Forecast> soonest;
  for (const auto& shape : candidate.shapes) {
    const auto entry = shape->entries.find(ticket_of(candidate, *shape));
    const Booking* booking = entry == shape->entries.end() ? nullptr : entry->second->booking.get();
    if (booking != nullptr && (!soonest || booking->start() < soonest->start))
      soonest = Forecast{std::max(booking->start(), now_), shape.get(), booking->placement()};
  }
  return soonest;
}

// Without backfill, it starts on nodes that no leader ahead of it bars, or else no sooner than those leaders.
std::optional<Slot> Scheduler::find_later_in_order(const Shape& shape, const Ticket& ticket) const {
  std::optional<Slot> behind = planning_search_for(shape, ticket).find_later(kNever);
  for (const auto& [key, lane] : lanes_) {
    if (!behind || !bars(*lane, shape, ticket) || !share_nodes(*lane, *shape.lane)) continue;
    const auto leaders = planning_search_for(*lane->leader->shape, lane->leader->ticket).find_later(kNever);
    behind->start = std::max(behind->start, leaders ? leaders->start : kNever);
  }
  std::optional<Slot> aside = search_for(shape, ticket).find_later(kNever);
  return aside && (!behind || aside->start < behind->start) ? aside : behind;
}

std::optional<Forecast> Scheduler::expected_start(const Candidate& candidate) {
  std::optional<Forecast> planned = planned_start(candidate);
  return planned ? planned : search_for_start(candidate, true);
}

std::optional<Forecast> Scheduler::foreseen_start(const Candidate& candidate) {
  return search_for_start(candidate, false);
}

std::optional<Forecast> Scheduler::search_for_start(const Candidate& candidate, bool heeds_limits) {
  std::optional<Forecast> soonest;
  timeline_.refresh_outlook(SIZE_MAX);
  std::optional<Ticket> best;
  for (const auto& shape : candidate.shapes) {
    if (shape->obstacle || (shape->lane->reservation == nullptr && !shape->lane->reservation_name.empty()))
      continue;
    if (heeds_limits && hindrance_to(candidate, *shape)) continue;
    const Ticket ticket = ticket_of(candidate, *shape);
    std::optional<Slot> slot;
    if (auto placement = search_for(*shape, ticket).find_now()) slot = Slot{now_, std::move(*placement)};
    if (!slot && !shape->is_wish)
      slot = settings_.backfill ? planning_search_for(*shape, ticket).find_later(kNever)
                                : find_later_in_order(*shape, ticket);
    if (!slot || (soonest && std::pair(soonest->start, *best) < std::pair(slot->start, ticket))) continue;
    soonest = Forecast{slot->start, shape.get(), std::move(slot->placement)};
    best = ticket;
  }
  return soonest;
}

Scheduler::Ahead Scheduler::jobs_ahead(const Shape& shape, const Ticket& ticket, std::size_t most,
                                       std::size_t enough) const {
  Ahead ahead;
  for (const auto& [key, lane] : lanes_) {
    if (!share_nodes(*lane, *shape.lane)) continue;
    for (const auto& [other_ticket, entry] : lane->entries) {
      if (other_ticket >= ticket) break;
      const Shape* other = entry->shape;
      if (other->is_wish || other_ticket.job == ticket.job) continue;
      const auto note = [&](const Ticket& each) { ahead.first.emplace_back(each, other); };
      note(other_ticket);
      ahead.count += tasks_of(other_ticket.job);
      if (other->entries.rbegin()->second == entry)
        ahead.count +=
            other->backlog.visit_before(ticket, most, enough - std::min(enough, ahead.count), note);
    }
  }
  std::ranges::sort(ahead.first, {}, [](const auto& each) { return each.first; });
  ahead.first.resize(std::min(ahead.first.size(), most));
  return ahead;
}

}  // namespace allot::sched
