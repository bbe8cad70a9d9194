#pragma once

#include <optional>

#include "base/time.h"
#include "sched/party.h"
#include "sched/priority.h"
#include "sched/ticket.h"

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
};

// A ticket less what waiting adds to it. Jobs of one shape and one `line` never change order.
struct Place {
  Ticket ticket;
  std::optional<std::int32_t> line;  // The nice value, if the job's priority grows with age.
};

// Turns priorities into tickets. Age counts up to the moment that advance() was last given.
class Ranking {
 public:
  Ranking(const model::PriorityPolicy& policy, const Inventory& inventory,
          std::span<const Partition> partitions)
      : policy_(policy), factors_(policy, inventory, partitions) {}

  const Priorities& factors() const { return factors_; }
  bool is_multifactor() const { return policy_.multifactor; }

  Time next_advance() const { return counts_age() ? aged_until_ + policy_.period : kNever; }
  void advance(Time now) { aged_until_ = now; }
  double age_points(Time since) const;

  // `points` are those of the job's shape, and `standing` ranks its reservation and tier.
  Place place(const Credentials& job, double points, std::int64_t standing, std::uint32_t choice) const;
  Ticket ticket(const Place& place, double points) const;

 private:
  bool counts_age() const { return policy_.multifactor && policy_.age_weight > 0; }

  model::PriorityPolicy policy_;
  Priorities factors_;
  Time aged_until_{};
};

}  // namespace allot::sched
