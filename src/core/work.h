#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "client.pb.h"
#include "core/accounts/access.h"
#include "core/effects.h"

namespace allot::core {

// Whether a client is there for a job or a step that lasts only as long as one is.
struct Attendance {
  std::uint32_t watchers = 0;
  Time absent_since{};
};

struct Step {
  pb::StepRecord record;
  std::unordered_map<std::string, int> open_shares;  // By node: those whose end is not known.
  Attendance attendance;

  std::uint32_t number() const { return record.step(); }
  bool is_ending() const { return record.has_ending(); }
};

struct WaitingStep {
  WaiterId waiter{};
  Caller caller;
  pb::Request request;
  std::size_t want = 0;  // Equal for requests that fit alike.
};

using WatcherId = std::pair<std::optional<std::uint32_t>, WaiterId>;  // With the step that it holds.

// What a job has besides its record. Most batch jobs never need one.
struct Work {
  std::map<std::uint32_t, Step> steps;  // Those that have not ended, by number.

  // A heterogeneous job has these four in its first component.
  std::list<WaitingStep> waiting_steps;
  std::map<WatcherId, pb::Watch> watchers;
  std::set<std::uint32_t> steps_with_news;
  Attendance attendance;

  pb::Allocation retained;    // While it is completing: the shares that it has not released.
  Time release_due = kNever;  // When to look for nodes that it is done with.
  Time steps_due{};           // No step reaches its limit, or has lacked a client for too long, before this.
  Time alarm = kNever;
};

}  // namespace allot::core
