#include "cli/poller.h"

#include <algorithm>
#include <climits>

namespace allot::cli {

void Poller::wake_by(Deadline deadline) { deadline_ = std::min(deadline_, deadline); }

// A failure, such as an interruption, leaves nothing ready, and the caller comes round again.
void Poller::wait() {
  int timeout = -1;
  if (deadline_ != kNoDeadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - SteadyClock::now());
    timeout = static_cast<int>(std::clamp<long>(left.count(), 0, INT_MAX));
  }
  poll(watched_.data(), watched_.size(), timeout);
}

bool Poller::is_ready(int descriptor, short events) const {
  return std::ranges::any_of(watched_, [&](const pollfd& one) {
    return one.fd == descriptor && one.events == events && one.revents != 0;
  });
}

}  // namespace allot::cli
