#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "net/acceptor.h"
#include "net/handshake.h"
#include "net/log_ration.h"

namespace allot::net {

// Takes the callers at a listening socket through their handshakes. Under a crowd it must make steady
// progress, and leave time for the connections that are up. Strangers who stall can slow it, but not stop it:
//
// - A caller that has said nothing holds only a descriptor. Those that have spoken start in turn.
// - Both kinds are bounded, and the rest of a crowd waits in the kernel's backlog. To make room, the
//   oldest gives way, but only once it has been far slower than the handshakes that succeed.
// - A handshake that has begun goes before any that has not.
// - While there is other work, handshakes get about half of the loop's time.
class Reception {
 public:
  using OnAccept = std::function<void(std::unique_ptr<Connection>, model::Peer)>;

  // `on_accept` may destroy this.
  Reception(EventLoop& loop, Fd listener, std::shared_ptr<TlsIdentity> identity, OnAccept on_accept);

 private:
  using Clock = std::chrono::steady_clock;
  using Number = std::uint64_t;  // In order of arrival, and then anew in order of starting.

  struct Caller {
    Caller(EventLoop& loop, Fd accepted)
        : socket(std::move(accepted)), readiness(std::in_place, loop, socket.get()), deadline(loop) {}

    Fd socket;
    std::optional<Readiness> readiness;
    Timer deadline;
    Clock::time_point arrived = Clock::now();
    std::string address;
  };

  struct Guest {
    std::string address;
    Clock::time_point began;
    std::unique_ptr<Handshake> handshake;
  };

  void greet(Fd socket);
  void line_up(Number number);
  void turn_away(Number number, std::string_view cause);
  void mind_door();
  Duration grace_left(Clock::time_point since) const;
  void work_after(Duration delay);
  void work();
  bool take_step();
  void begin_handshake();
  void conclude(Number number, Result<Handshake::Verified> outcome);
  void log_refusal(std::string_view address, std::string_view cause);

  EventLoop& loop_;
  std::shared_ptr<TlsIdentity> identity_;
  std::shared_ptr<OnAccept> on_accept_;  // Expires with this.
  std::size_t most_silent_;
  std::size_t most_handshakes_;
  Number last_number_ = 0;
  std::map<Number, Caller> silent_;
  std::map<Number, Caller> spoken_;
  std::map<Number, Guest> guests_;
  std::deque<Number> answered_;        // The guests whose handshakes can go on.
  Clock::duration usual_handshake_{};  // A moving average of those that succeeded.
  Clock::time_point rested_since_;
  Timer work_timer_;
  Timer door_timer_;
  LogRation refusals_;
  Acceptor acceptor_;
};

}  // namespace allot::net
