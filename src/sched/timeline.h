#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/ids.h"
#include "base/time.h"
#include "sched/placement.h"

namespace allot::sched {

// What a started job holds, and until when at the latest.
struct Holding {
  pb::Allocation allocation;
  std::string partition;
  Time until = kNever;
  bool suspended = false;
};

struct Placement {
  pb::Allocation allocation;
  NodeSet nodes;
};

// Licences are included, and are the caller's to check.
std::optional<Placement> place_whole(const Demand& demand, const Inventory& inventory, const Usage& usage,
                                     const NodeSet& allowed);

// The first licence of which too few are free.
std::optional<pb::Reason> license_shortage(const Demand& demand, const Inventory& inventory,
                                           const Usage& usage);

struct Forecast {
  Time start;
  Placement placement;
};

// What is in use now, and when each part of it is due back.
class Timeline {
 public:
  explicit Timeline(const Inventory& inventory) : inventory_(inventory), usage_(inventory.nothing_used()) {}

  const Usage& usage() const { return usage_; }
  const Holding* find(JobKey job) const;

  void add(JobKey job, Holding holding);
  Holding remove(JobKey job);

  // The first moment at which the demand fits, if every job runs to its limit and no other starts.
  std::optional<Forecast> forecast(const Demand& demand, const NodeSet& allowed, Time now) const;

 private:
  void give_back(Usage& usage, const Holding& holding) const;

  const Inventory& inventory_;
  Usage usage_;
  std::map<JobKey, Holding> holdings_;
};

}  // namespace allot::sched
