#pragma once

#include <poll.h>

#include <chrono>
#include <vector>

namespace allot::cli {

using SteadyClock = std::chrono::steady_clock;
using Deadline = SteadyClock::time_point;

inline constexpr Deadline kNoDeadline = Deadline::max();

// One turn of a command's loop: each part says what it awaits, and then all wait together.
class Poller {
 public:
  void watch(int descriptor, short events) { watched_.push_back({descriptor, events, 0}); }
  void wake_by(Deadline deadline);

  void wait();

  // Whether it was watched for these events, and wait() found one, an error or a hang-up.
  bool is_ready(int descriptor, short events) const;

 private:
  std::vector<pollfd> watched_;
  Deadline deadline_ = kNoDeadline;
};

}  // namespace allot::cli
