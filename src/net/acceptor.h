#pragma once

#include <functional>
#include <memory>

#include "base/file.h"
#include "net/connection.h"
#include "net/readiness.h"

namespace allot::net {

// Takes connections from a non-blocking listening socket, up to `most_a_turn` in each turn of the loop.
// It may be destroyed from its own callback.
class Acceptor final : public Pending {
 public:
  Acceptor(EventLoop& loop, Fd listener, std::function<void(Fd)> on_accept, std::size_t most_a_turn = 1);

  // Meanwhile callers wait in the kernel's backlog.
  void pause() { paused_ = true; }
  void resume();

 private:
  void await_caller();
  void accept_some();

  Fd listener_;
  Readiness readiness_;
  Timer retry_;
  std::shared_ptr<std::function<void(Fd)>> on_accept_;  // Expires with this.
  std::size_t most_a_turn_;
  bool starved_ = false;
  bool paused_ = false;
  bool parked_ = false;  // No call of accept_some() is due.
};

}  // namespace allot::net
