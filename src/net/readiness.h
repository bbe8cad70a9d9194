#pragma once

#include <cstdint>
#include <memory>

#include "net/event_loop.h"

namespace allot::net {

enum class Direction : std::uint8_t { read, write };

// Waits on a descriptor that it does not own. Destroy it before closing that.
class Readiness {
 public:
  Readiness(EventLoop& loop, int fd);
  ~Readiness();

  // Calls back once it is ready, even if it was so before, unless this is destroyed first. A wake-up may be
  // spurious.
  void await(Direction direction, Callback ready);

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace allot::net
