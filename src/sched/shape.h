#pragma once

#include <compare>
#include <map>
#include <optional>

#include <absl/container/btree_set.h>

#include "base/ids.h"
#include "sched/admission.h"
#include "sched/timeline.h"

namespace allot::sched {

// A job's place in the queue. The least ticket goes first.
struct Ticket {
  std::int64_t precedence = 0;  // Lower for a higher partition tier, then for a higher priority.
  std::uint64_t rank = 0;
  std::uint32_t task = 0;
  JobKey job{};

  auto operator<=>(const Ticket&) const = default;
};

struct Shape;

// The jobs that wait in one partition, as the first job of each of their shapes.
struct Line {
  std::size_t number = 0;
  Partition partition;
  std::map<Ticket, Shape*> heads;

  // Where and when the first job that waits for resources can start. No job behind it may delay that.
  struct Promise {
    const Shape* shape = nullptr;
    std::optional<Forecast> forecast;
  };
  std::optional<Promise> promise;
};

// A request in one partition, shared by all jobs that make it: if one of them does not fit, none does.
struct Shape {
  Line* line = nullptr;
  std::uint32_t time_limit_minutes = 0;
  Demand demand;
  pb::Sizing sizing;
  std::optional<Obstacle> obstacle;  // With one, no job of this shape is queued.

  absl::btree_set<Ticket> waiting;
  std::optional<pb::Reason> parked;  // Why the first job last failed to start, while that still holds.
};

}  // namespace allot::sched
