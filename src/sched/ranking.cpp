#include "sched/ranking.h"

#include <algorithm>

#include "model/priority.h"

namespace allot::sched {
namespace {

// From the lowest bits up, a precedence holds the priority, the tier, the reservation and the rank.
constexpr int kPriorityBits = 32;
constexpr int kTierBits = 26;
constexpr int kRankShift = kPriorityBits + kTierBits + 1;
static_assert(PartyPriorities::kTopPreemptRank < 1U << (63 - kRankShift));

// Jobs that are at the least priority still go by their offsets.
void add_priority(Ticket& ticket, double points, std::int64_t offset) {
  const std::uint32_t priority = priority_from(points - static_cast<double>(offset));
  ticket.precedence -= priority;
  if (priority == 1) ticket.seniority = offset;
}

}  // namespace

Ranking::Ranking(const model::Settings& settings, const Timeline& timeline, const model::Registry& registry,
                 const Ledger& ledger)
    : policy_(settings.priority),
      factors_(policy_, timeline.inventory(), timeline.partitions()),
      parties_(settings, registry, ledger) {}

std::uint32_t Ranking::standing(bool has_reservation, std::uint32_t tier) {
  constexpr std::uint32_t kReserved = 1U << kTierBits;
  return (has_reservation ? kReserved : 0) + std::min(tier, kReserved - 1);
}

double Ranking::age_points(Time since, Time until) const {
  return counts_age() && since < until ? factors_.age_points(until - since) : 0;
}

Place Ranking::place(const Credentials& job, double points, std::uint32_t standing,
                     std::uint32_t choice) const {
  Place place{{-(std::int64_t{standing} << kPriorityBits), 0, job.rank, job.task, job.job, choice},
              {job.party}};
  const std::int64_t offset = std::int64_t{job.nice} - job.site_factor;
  if (job.set_priority > 0) {
    place.ticket.precedence -= job.set_priority;
  } else if (!policy_.multifactor) {
    place.ticket.precedence -= model::basic_priority(job.rank, job.nice);
  } else if (!counts_age() && !parties_.weighs_parties()) {
    add_priority(place.ticket, points, offset);
  } else {
    if (counts_age()) place.ticket.seniority = to_ms(job.aging_since);
    place.line.offset = offset;
    if (policy_.increase_only) place.line = {job.party, offset, job.job, job.aging_since};
  }
  return place;
}

Ticket Ranking::ticket(Ticket placed, const LineKey& line, const Grade& grade, double points) const {
  placed.precedence -= std::int64_t{grade.preempt_rank} << kRankShift;
  if (!line.offset) return placed;
  if (counts_age()) {
    const double age = age_points(from_ms(placed.seniority), grade.aged_until);
    placed.precedence -= priority_from(points + grade.points + age - static_cast<double>(*line.offset));
  } else {
    add_priority(placed, points + grade.points, *line.offset);
  }
  return placed;
}

Grade Ranking::grade(const LineKey& line, double earned) const {
  Grade grade{.preempt_rank = parties_.preempt_rank(line.party.qos)};
  if (!line.offset) return grade;
  grade.points = parties_.points(line.party).sum();
  if (policy_.increase_only) {
    grade.points = std::max(earned, grade.points + age_points(line.aging_since));
  } else if (counts_age()) {
    grade.aged_until = aged_until_;
  }
  return grade;
}

}  // namespace allot::sched
