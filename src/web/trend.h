#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "web/backend.h"

namespace allot::web {

// The load of the last day, in memory. Any thread may call.
class Trend {
 public:
  static constexpr std::chrono::seconds kInterval{10};

  void add(const Load& load);  // Once in each interval.

  // Oldest first. Beyond the last hour, one sample stands for four minutes.
  std::vector<Load> last_hour() const;
  std::vector<Load> last_day() const;

 private:
  mutable std::mutex mutex_;
  std::deque<Load> hour_;
  std::deque<Load> day_;
  std::size_t added_ = 0;
};

}  // namespace allot::web
