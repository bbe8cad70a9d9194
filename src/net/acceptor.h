#pragma once

#include <functional>

#include "base/file.h"
#include "net/connection.h"
#include "net/readiness.h"

namespace allot::net {

// Takes connections from a non-blocking listening socket, one in each turn of the loop.
// It may be destroyed from its own callback.
class Acceptor final : public Pending {
 public:
  Acceptor(EventLoop& loop, Fd listener, std::function<void(Fd)> on_accept);

 private:
  void await_caller();
  void accept_one();

  Fd listener_;
  Readiness readiness_;
  Timer pause_;
  std::function<void(Fd)> on_accept_;
  bool starved_ = false;
};

}  // namespace allot::net
