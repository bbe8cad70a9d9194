// The jobs ahead of a waiting one, and what puts each of them there.

#include <cmath>

#include "core/charging.h"
#include "core/explain.h"
#include "core/privacy.h"

namespace allot::core {
namespace {

using Ahead = pb::JobAhead;

constexpr std::size_t kMostJobsAheadNamed = 5;
constexpr std::size_t kMostJobsAheadCounted = 20'000;

// A job in one of its shapes.
struct Rival {
  const sched::Credentials& job;
  const sched::Shape& shape;
  pb::PriorityFactors factors;
  std::uint32_t preempt_rank = 0;

  std::uint32_t tier() const { return shape.partition().spec.priority_tier(); }
};

Ahead lead_by(Ahead::Factor factor, double theirs, double ours) {
  Ahead lead;
  lead.set_factor(factor);
  lead.set_theirs(std::llround(theirs));
  lead.set_ours(std::llround(ours));
  return lead;
}

// The part of the priority in which they differ most. `by_rank` is what earlier submission is worth.
Ahead widest_gap(const pb::PriorityFactors& theirs, const pb::PriorityFactors& ours, double by_rank) {
  Ahead lead;
  double widest = std::max(by_rank, 0.0);
  const auto weigh = [&](Ahead::Factor factor, double their_part, double our_part) {
    const double gap = factor == Ahead::NICE ? our_part - their_part : their_part - our_part;
    if (gap <= widest) return false;
    widest = gap;
    lead = lead_by(factor, their_part, our_part);
    return true;
  };
  weigh(Ahead::AGE, theirs.age(), ours.age());
  weigh(Ahead::SIZE, theirs.size(), ours.size());
  weigh(Ahead::PARTITION, theirs.partition(), ours.partition());
  weigh(Ahead::FAIR_SHARE, theirs.fair_share(), ours.fair_share());
  weigh(Ahead::ASSOCIATION, theirs.association(), ours.association());
  weigh(Ahead::QOS, theirs.qos(), ours.qos());
  weigh(Ahead::SITE, theirs.site(), ours.site());
  weigh(Ahead::NICE, theirs.nice(), ours.nice());
  for (const auto& part : theirs.tres()) {
    const auto own = std::ranges::find(ours.tres(), part.name(), &pb::PriorityFactors::TresPart::name);
    if (weigh(Ahead::TRES, part.points(), own == ours.tres().end() ? 0 : own->points()))
      lead.set_tres(part.name());
  }
  return lead;
}

// Follows the order of a ticket's parts.
Ahead lead_of(const Rival& them, const Rival& us, bool is_multifactor) {
  Ahead lead;
  if (them.preempt_rank > us.preempt_rank) {
    lead.set_factor(Ahead::PREEMPTION);
  } else if (!them.shape.lane->reservation_name.empty() && us.shape.lane->reservation_name.empty()) {
    lead.set_factor(Ahead::RESERVATION);
  } else if (them.tier() != us.tier()) {
    lead = lead_by(Ahead::TIER, them.tier(), us.tier());
  } else if (them.factors.total() == us.factors.total() && them.job.rank <= us.job.rank) {
    lead.set_factor(Ahead::SUBMISSION_ORDER);
  } else if (them.job.set_priority > 0 || us.job.set_priority > 0) {
    lead.set_factor(Ahead::SET_PRIORITY);
  } else {
    const double earlier_by = static_cast<double>(us.job.rank) - static_cast<double>(them.job.rank);
    lead = widest_gap(them.factors, us.factors, is_multifactor ? 0 : earlier_by);
    // Equal priorities go by who has been eligible for longer.
    if (!lead.has_factor() && earlier_by < 0)
      lead = lead_by(Ahead::AGE, them.factors.age(), us.factors.age());
  }
  return lead;
}

}  // namespace

void explain_priority(const Inquiry& inquiry, const sched::Candidate& candidate, const sched::Shape& shape,
                      pb::Prospect& prospect) {
  const State& state = inquiry.state;
  const sched::Scheduler& scheduler = *state.scheduler;
  const auto rival = [&](const sched::Credentials& job, const sched::Shape& its_shape) {
    return Rival{job, its_shape, scheduler.factors_of(job, its_shape), scheduler.preempt_rank(job.party)};
  };
  const Rival us = rival(candidate.credentials, shape);
  const auto ahead = scheduler.jobs_ahead(shape, scheduler.ticket_of(candidate, shape), kMostJobsAheadNamed,
                                          kMostJobsAheadCounted);
  prospect.set_ahead_count(static_cast<std::uint32_t>(std::min(ahead.count, kMostJobsAheadCounted)));
  prospect.set_more_ahead(ahead.count >= kMostJobsAheadCounted);
  prospect.set_in_strict_order(!state.settings().backfill);
  std::set<JobKey> named;
  for (const auto& [ticket, its_shape] : ahead.first) {
    const Job& job = *state.find_job(ticket.job);
    if (!is_ready(job) || !named.insert(job.key()).second) {
      prospect.set_ahead_count(prospect.ahead_count() - 1);
    } else if (may_see(state, inquiry.actor, job)) {
      const Rival them = rival(job.entries.queued->credentials, *its_shape);
      Ahead& lead = *prospect.add_ahead() = lead_of(them, us, state.settings().priority.multifactor);
      *lead.mutable_job() = inquiry.mention(job);
      lead.set_partition(its_shape->partition().spec.name());
      lead.set_priority(them.factors.total());
      if (lead.factor() != Ahead::FAIR_SHARE) continue;
      if (auto share =
              explain_shares(state, inquiry.actor, us.job.party.association, them.job.party.association))
        *lead.mutable_share() = std::move(*share);
    }
  }
}

}  // namespace allot::core
