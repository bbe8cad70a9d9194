#pragma once

#include <optional>

#include "base/time.h"
#include "sched/party_priority.h"
#include "sched/priority.h"
#include "sched/ticket.h"
#include "sched/timeline.h"

namespace allot::sched {

// The things about a job that decide its place, apart from its shape.
struct Credentials {
  JobKey job{};
  std::uint64_t rank = 0;  // Its submission's number.
  std::uint32_t task = 0;
  std::uint32_t set_priority = 0;  // By an administrator; otherwise 0.
  std::int32_t nice = 0;
  Time aging_since{};  // kNever while an accrual limit keeps it from ageing.
  Party party;
  std::int32_t site_factor = 0;
  double earned = 0;  // Under INCR_ONLY: the most points that its age and its party have given it so far.
};

// Jobs of one shape and one key never change order, and a limit holds all of them or none.
struct LineKey {
  Party party;
  std::optional<std::int64_t> offset;  // Nice, less the site factor. None if the priority is fixed.
  JobKey only_for{};                   // Under INCR_ONLY each job has a past of its own, and so a line.
  Time aging_since{};                  // That job's.

  auto operator<=>(const LineKey&) const = default;
};

// A job's line, and its ticket less what the line's grade adds.
struct Place {
  Ticket ticket;
  LineKey line;
};

// The part of a line's tickets that changes. Each line has its own, so that they can be updated one by one.
struct Grade {
  double points = 0;
  Time aged_until{};
  std::uint32_t preempt_rank = 0;

  bool operator==(const Grade&) const = default;
};

// Turns priorities into tickets. Age counts up to the moment that advance() was last given.
class Ranking {
 public:
  // The settings, the registry and the ledger must outlive this.
  Ranking(const model::Settings& settings, const Timeline& timeline, const model::Registry& registry,
          const Ledger& ledger);

  const Priorities& factors() const { return factors_; }
  const PartyPriorities& parties() const { return parties_; }
  PartyPriorities& parties() { return parties_; }
  bool is_multifactor() const { return policy_.multifactor; }

  Time next_advance() const { return counts_age() ? aged_until_ + policy_.period : kNever; }
  void advance(Time now) { aged_until_ = now; }
  double age_points(Time since) const { return age_points(since, aged_until_); }

  // `points` are those of the job's shape.
  Place place(const Credentials& job, double points, std::uint32_t standing, std::uint32_t choice) const;
  Ticket ticket(Ticket placed, const LineKey& line, const Grade& grade, double points) const;

  // As of now. Under INCR_ONLY its points include the job's age, and are at least `earned`.
  Grade grade(const LineKey& line, double earned) const;

  // What a reservation and a partition's tier do for a job, whatever its priority.
  static std::uint32_t standing(bool has_reservation, std::uint32_t tier);

 private:
  bool counts_age() const { return policy_.multifactor && policy_.age_weight > 0; }
  double age_points(Time since, Time until) const;

  const model::PriorityPolicy& policy_;
  Priorities factors_;
  PartyPriorities parties_;
  Time aged_until_{};
};

}  // namespace allot::sched
