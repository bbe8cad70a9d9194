#pragma once

#include <string_view>
#include <variant>

#include "base/time.h"
#include "model/accounts/registry.h"
#include "model/config.h"

namespace allot::sched {

// What each association and QOS has used, and the fair share that follows.
class Ledger {
 public:
  using Spender = std::variant<AssociationId, QosId>;

  // Stands for wall time among the resources.
  static constexpr std::string_view kWall = "wall";

  struct Spending {
    double minutes = 0;     // Up to now, running jobs included: decayed, and times each job's usage factor.
    double per_minute = 0;  // By the jobs that run now.
  };

  // All three must outlive this.
  Ledger(const model::Registry& registry, const model::Settings& settings, const Time& now)
      : registry_(registry), settings_(settings), now_(now) {}

  // An association's includes all that is below it.
  Spending spending(Spender spender, std::string_view tres) const;

  // These are as of the last update that was completed. Each takes constant time.
  double fair_share(AssociationId association) const;       // From 0 to 1; 0 if it is unknown.
  double effective_usage(AssociationId association) const;  // Its part of the cluster's, from 0 to 1.

  // Grows when an update is completed, which is once a PriorityCalcPeriod, or soon after shares change.
  std::uint64_t generation() const { return generation_; }

 private:
  const model::Registry& registry_;
  const model::Settings& settings_;
  const Time& now_;
  std::uint64_t generation_ = 0;
};

}  // namespace allot::sched
