#pragma once

#include <poll.h>

#include <functional>
#include <vector>

#include "step/system.h"

namespace allot::step {

// One turn of allot-step's loop: everything says what it awaits, and then wait() calls back what is ready.
class Poller {
 public:
  // A callback may find its descriptor closed, or not ready after all, by an earlier one of the same turn.
  void on_readable(int fd, std::function<void()> ready) { add(fd, POLLIN, std::move(ready)); }
  void on_writable(int fd, std::function<void()> ready) { add(fd, POLLOUT, std::move(ready)); }
  void wake_by(Clock::time_point deadline) { deadline_ = std::min(deadline_, deadline); }

  void wait() {
    if (poll(watched_.data(), watched_.size(), poll_timeout(deadline_)) <= 0) return;
    for (std::size_t index = 0; index < watched_.size(); ++index) {
      if (watched_[index].revents != 0) callbacks_[index]();
    }
  }

 private:
  void add(int fd, short events, std::function<void()> ready) {
    watched_.push_back({fd, events, 0});
    callbacks_.push_back(std::move(ready));
  }

  std::vector<pollfd> watched_;
  std::vector<std::function<void()>> callbacks_;
  Clock::time_point deadline_ = kNoDeadline;
};

}  // namespace allot::step
