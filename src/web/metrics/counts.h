#pragma once

#include <map>
#include <string>

#include "web/service.h"

namespace allot::web {

// Every name in these comes from the configuration or from a fixed list, and none from a user.
struct QueueCounts {
  static constexpr std::string_view kStates[] = {"pending", "running", "suspended", "completing"};

  std::int64_t counted = 0;                                                // In seconds since the epoch.
  std::map<std::string, std::map<std::string, std::uint64_t>> partitions;  // By name, and then by state.
  std::map<std::string, std::uint64_t> reasons;                            // Of those that wait.
};

struct NodeCounts {
  static constexpr std::string_view kStates[] = {"idle",     "mixed",   "allocated", "reserved",
                                                 "draining", "drained", "down",      "unknown"};

  std::map<std::string, std::uint64_t> states;
  std::map<std::string, std::map<std::string, std::uint64_t>> partitions;
};

// An array counts once for each task, and a job that waits in several partitions counts in the first. This
// takes a pass over the queue, so all who may see every job share one count.
Result<QueueCounts> count_queue(Exchange& exchange, bool sees_all);

Result<NodeCounts> count_nodes(model::Asker& controller);

}  // namespace allot::web
