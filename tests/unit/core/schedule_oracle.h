#pragma once

#include <map>

#include "sched/scheduler.h"

namespace allot::sched {

// What a test knows of the cluster, in plain lists, and the answers that follow from them by brute force.
// It uses none of the scheduler's calendars, indexes or searches.
struct ScheduleOracle {
  struct Use {
    JobKey job{};
    Interval time;
    std::optional<Ticket> booked_with;
    std::string reservation;
    std::map<NodeIndex, Amounts> nodes;
    std::int64_t licenses = 0;  // There is one kind.
  };

  const Inventory& inventory;
  NodeSet usable;
  std::vector<Use> uses;
  std::vector<Reservation> reservations;

  void add_holding(JobKey job, const Holding& holding);
  void add_booking(const Ticket& ticket, const Forecast& forecast);

  // Until when a job of this shape would run. Nothing if it may not start then.
  std::optional<Time> end_of(const Shape& shape, Time start) const;

  bool fits(const Shape& shape, const Ticket& ticket, Time start, const Usage* concrete = nullptr) const;
  std::optional<Time> earliest(const Shape& shape, const Ticket& ticket, Time from, Time latest) const;

  // A moment and a node or licence that is used beyond its size, or nothing.
  std::string overuse(Time from) const;

 private:
  std::vector<Time> moments(Time from, Time until) const;
  Amounts taken(NodeIndex node, const Shape& shape, const Ticket& ticket, Time moment) const;
};

}  // namespace allot::sched
