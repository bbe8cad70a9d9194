#pragma once

#include <functional>
#include <memory>

#include "base/time.h"

// A single-threaded event loop. A turn handles the descriptors that are ready, the timers, and what is
// posted.
namespace allot::net {

using Callback = std::function<void()>;

class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  void run();   // Until stop().
  void stop();  // At the end of this turn.

  // Runs `work` on the loop, after the events that are ready now. Any thread may call this.
  void post(Callback work);

  void on_signal(int signal, Callback handler);  // One for each signal.

  struct Impl;
  Impl& impl() { return *impl_; }

 private:
  std::unique_ptr<Impl> impl_;
};

// Runs on the monotonic clock. Once destroyed, cancelled or restarted, it never makes the earlier call.
class Timer {
 public:
  explicit Timer(EventLoop& loop);
  ~Timer();

  void start(Duration delay, Callback expired);
  void cancel();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Calls back whenever a descriptor, which it does not own, is readable. Destroy it before closing that.
// It may be destroyed from its own callback. The descriptor becomes non-blocking, and a call may be spurious.
class ReadWatch {
 public:
  ReadWatch(EventLoop& loop, int fd, Callback readable);
  ~ReadWatch();

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace allot::net
