#pragma once

#include <random>
#include <string>

#include "sched/scheduler.h"

namespace allot::sched {

// Makes up small clusters, jobs and reservations from a seed.
class RandomSite {
 public:
  explicit RandomSite(unsigned seed) : random_(seed) {}

  std::uint32_t between(std::uint32_t least, std::uint32_t most) {
    return least + random_() % (most - least + 1);
  }
  bool one_in(std::uint32_t count) { return between(1, count) == 1; }

  // The partitions `low`, `middle` and `high` overlap, and are of rising tiers if `preempts`.
  model::Config config(bool preempts);

  pb::JobRequest request(const Inventory& inventory);

  // Two, named `a` and `b`, on different nodes.
  std::vector<Reservation> reservations(const Inventory& inventory, Time now);

 private:
  std::mt19937 random_;
};

}  // namespace allot::sched
