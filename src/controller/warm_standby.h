#pragma once

#include <memory>
#include <optional>

#include "controller/worker.h"
#include "store/state_copy.h"

namespace allot::controller {

// A standby's copy of the state, kept up with the leader's log on a thread of its own.
class WarmStandby {
 public:
  using Copy = std::shared_ptr<store::StateCopy>;

  explicit WarmStandby(net::EventLoop& loop) : worker_(loop, "standby") {}

  // Catches up, unless it is still doing so.
  void follow(store::Location location);

  // Stops following, and hands over what it has, which may be nothing.
  void take(std::function<void(Copy)> done);

 private:
  Result<> catch_up(const store::Location& location);

  bool is_following_ = false;
  bool is_failing_ = false;
  std::stop_source stop_;
  Copy copy_;  // This and the next are the thread's.
  std::optional<store::sql::Database> state_;
  Worker worker_;
};

}  // namespace allot::controller
