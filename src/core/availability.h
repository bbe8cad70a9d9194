#pragma once

#include <map>

#include "core/state.h"

namespace allot::core {

using CoreShares = std::map<sched::NodeIndex, std::uint32_t>;

std::uint32_t cores_of(const pb::NodeSpec& node);
std::uint32_t cpus_per_core(const pb::NodeSpec& node);

// The cores that a reservation has of each of its nodes.
CoreShares core_shares(const State& state, const sched::Reservation& held);

// What other reservations and running jobs leave for one reservation, at the times when it is in force.
class Availability {
 public:
  Availability(const State& state, const pb::Reservation& record);

  // Picks nodes that are in service: from `first` in its order, and then from `pool`, lightest first. Shares
  // with other reservations, or ignores jobs, only as its flags allow and only where it must. `wanted` is
  // given a node and its spare cores and returns how many to take; `is_done` ends the search.
  using Wanted = std::function<std::uint32_t(sched::NodeIndex, std::uint32_t spare)>;
  CoreShares pick(const std::vector<sched::NodeIndex>& first, const sched::NodeSet& pool,
                  const Wanted& wanted, const std::function<bool(const CoreShares&)>& is_done) const;

  // Jobs do not stand in the way of cores that it `had` already, from no later a time.
  Result<> check(const sched::Reservation& wanted, const CoreShares& had) const;

 private:
  enum class Heed { all, exclusive, none };  // Which of the other reservations.

  static bool heeds(Heed heed, const Reservation& rival);
  std::uint32_t spare_cores(sched::NodeIndex node, Heed heed, bool heed_jobs) const;
  std::vector<const Job*> jobs_in_the_way(sched::NodeIndex node, Heed heed) const;
  Result<> check_licenses(const sched::Reservation& wanted) const;

  const State& state_;
  const pb::Reservation& record_;
  Time start_;
  bool may_overlap_;
  std::vector<const Reservation*> rivals_;
};

}  // namespace allot::core
