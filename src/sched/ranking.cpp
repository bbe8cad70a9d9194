#include "sched/ranking.h"

#include <algorithm>

#include "model/priority.h"

namespace allot::sched {

double Ranking::age_points(Time since) const {
  return counts_age() && since < aged_until_ ? factors_.age_points(aged_until_ - since) : 0;
}

Place Ranking::place(const Credentials& job, double points, std::int64_t standing,
                     std::uint32_t choice) const {
  Place place{.ticket = {-(standing << 32), 0, job.rank, job.task, job.job, choice}};
  if (job.set_priority > 0) {
    place.ticket.precedence -= job.set_priority;
  } else if (!policy_.multifactor) {
    place.ticket.precedence -= model::basic_priority(job.rank, job.nice);
  } else if (counts_age()) {
    place.ticket.seniority = to_ms(job.aging_since);
    place.line = job.nice;
  } else {
    const std::uint32_t priority = priority_from(points - job.nice);
    place.ticket.precedence -= priority;
    if (priority == 1) place.ticket.seniority = job.nice;
  }
  return place;
}

Ticket Ranking::ticket(const Place& place, double points) const {
  Ticket ticket = place.ticket;
  if (place.line)
    ticket.precedence -= priority_from(points + age_points(from_ms(ticket.seniority)) - *place.line);
  return ticket;
}

}  // namespace allot::sched
