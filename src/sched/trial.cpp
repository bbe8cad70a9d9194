// Whether a queued job would start if it were changed. A change may lower its priority, and the jobs that
// then pass it have so far been kept off what it had booked.

#include <algorithm>

#include "sched/scheduler.h"

namespace allot::sched {
namespace {

constexpr std::size_t kMostPassersExamined = 64;
constexpr std::size_t kMostPassingShapes = 6;

// The first of the job's tickets that keeps others back.
std::optional<Ticket> first_in_the_way(const Scheduler& scheduler, const Candidate& queued) {
  std::optional<Ticket> first;
  for (const auto& shape : queued.shapes) {
    const Ticket ticket = scheduler.ticket_of(queued, *shape);
    const auto entry = shape->entries.find(ticket);
    if (entry == shape->entries.end()) continue;
    const auto& leader = shape->lane->leader;
    if (entry->second->is_planned || (leader && leader->ticket == ticket))
      first = std::min(ticket, first.value_or(ticket));
  }
  return first;
}

// A later task of an array does so only by a higher priority. Splitting it off has the rest planned afresh.
bool keeps_its_place(const Ticket& old, Ticket ticket) {
  ticket.choice = old.choice;
  return ticket <= old;
}

// The shapes of the jobs between two of one job's tickets, unless there are too many to examine.
std::optional<std::set<const Shape*>> shapes_between(const Queue& queue, const Ticket& from,
                                                     const Ticket& to) {
  std::set<const Shape*> shapes;
  std::size_t examined = 0;
  for (auto next = queue.entries().upper_bound(from); next != queue.entries().end() && next->first < to;
       ++next) {
    if (next->first.job != from.job) shapes.insert(next->second.shape);
    if (++examined > kMostPassersExamined || shapes.size() > kMostPassingShapes) return std::nullopt;
  }
  return shapes;
}

}  // namespace

// From the place of `ticket`, a rival sees no more in its way than it would from any place behind.
bool Scheduler::might_take(const Shape& rival, const Ticket& ticket, const Placement& placement, Time until) {
  const NodeSet& wanted = settings_.backfill ? rival.demand().candidates : rival.partition().nodes;
  const bool competes =
      (!placement.licenses.empty() && !rival.demand().license_choices.empty()) ||
      std::ranges::any_of(placement.parts, [&](const Part& part) { return wanted[part.node]; });
  if (!competes || !settings_.backfill) return competes;
  timeline_.refresh_outlook(SIZE_MAX);
  const Search search = planning_search_for(rival, ticket);
  return search.find_now() || search.find_later(until - kInstant);
}

bool Scheduler::would_start_instead(const Candidate& revised, const Candidate& queued, bool has_heir) {
  std::optional<Ticket> old = first_in_the_way(*this, queued);
  // What it would book in a better partition moves the plans of the jobs in between, too.
  for (const auto& shape : revised.shapes) {
    if (shape->obstacle || shape->is_wish) continue;
    const Ticket ticket = ticket_of(revised, *shape);
    old = std::min(ticket, old.value_or(ticket));
  }
  return std::ranges::any_of(revised.shapes, [&](const auto& shape) {
    const std::optional<Placement> placement = place_now(revised, *shape);
    if (!placement) return false;
    const Ticket ticket = ticket_of(revised, *shape);
    if (!old || keeps_its_place(*old, ticket)) return true;
    auto rivals = shapes_between(queue_, *old, ticket);
    if (!rivals) return false;
    for (const auto& own : queued.shapes) {
      if (!own->obstacle && (has_heir || !own->backlog.empty())) rivals->insert(own.get());
    }
    const Time until = search_for(*shape, ticket).view().window(now_).until;
    return std::ranges::none_of(
        *rivals, [&](const Shape* rival) { return might_take(*rival, *old, *placement, until); });
  });
}

}  // namespace allot::sched
