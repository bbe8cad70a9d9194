#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "net/event_loop.h"
#include "store/lease.h"

namespace allot::controller {

// Seeks the lease and keeps it, on a thread of its own, so that a busy loop does not lose it. One that has
// not turned for a minute does.
class Leadership {
 public:
  // These run from the loop.
  struct Hooks {
    std::function<void(const std::string& leader, store::Location to_follow)> on_other_leader;
    std::function<void(const Error& cause)> on_no_lease;  // It is lost or given up, or cannot be looked at.
    std::function<void(store::Location)> on_acquired;     // The location fails once the lease has gone.
    std::function<void(store::Lease::Roll)> on_renewed;
  };

  Leadership(net::EventLoop& loop, store::Lease lease, Duration lease_time, std::string directory,
             Hooks hooks);

  // For other controllers to see.
  void set_private(bool is_private) { is_private_ = is_private; }
  void set_agents(std::size_t agents) { agents_ = agents; }

  // These do nothing unless `epoch` is still held. After a failure, others get the first chance.
  void hand_over(Epoch epoch, std::string successor);
  void give_up(Epoch epoch, Error cause);

 private:
  struct Resignation {
    Epoch epoch{};
    std::string successor;
    Error cause;
  };

  void run(const std::stop_token& stop);
  void lead(const std::stop_token& stop);
  void resign(Resignation resignation);
  std::optional<Resignation> await_resignation(const std::stop_token& stop, Epoch epoch, Duration longest);
  void tell(net::Callback news);
  bool is_loop_stuck() const;

  net::EventLoop& loop_;
  store::Lease lease_;
  const Duration turn_;
  const std::string directory_;
  const Hooks hooks_;
  std::atomic<bool> is_private_ = true;
  std::atomic<std::size_t> agents_ = 0;
  std::atomic<int> unheard_ = 0;  // Posted to the loop, which has not yet come to them.

  std::mutex mutex_;
  std::condition_variable_any has_resigned_;
  std::optional<Resignation> resignation_;
  std::jthread thread_;
};

}  // namespace allot::controller
