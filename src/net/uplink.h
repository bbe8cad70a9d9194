#pragma once

#include <functional>
#include <memory>
#include <random>
#include <string>
#include <string_view>

#include "net/connection.h"

namespace allot::net {

// Keeps a connection to the controller: dials, beats, and dials again when the link dies. What is said on it
// is its owner's business.
class Uplink {
 public:
  using Dialled = std::function<void(Result<std::unique_ptr<Connection>>)>;
  using Dial = std::function<std::unique_ptr<Pending>(Dialled)>;

  static constexpr Duration kLongestPause{1500};  // For each of thousands.

  struct Handlers {
    Callback on_connected;  // The owner registers.
    std::function<void(std::string_view frame)> on_frame;
    Callback on_beat;                                                          // The owner sends a heartbeat.
    std::function<void(const std::string& cause, bool was_welcomed)> on_down;  // After a failed dial too.
  };

  Uplink(EventLoop& loop, Dial dial, Handlers handlers);

  // The pause between dials grows to at most `longest_pause`.
  void start(Duration longest_pause);

  void note_welcome(Duration heartbeat);
  void go_down(const std::string& cause);

  bool is_welcomed() const { return welcomed_; }
  Connection* connection() const { return connection_.get(); }  // Null while there is none.

 private:
  void dial();
  void take_connection(std::unique_ptr<Connection> connection);
  void beat();

  Dial dial_;
  Handlers handlers_;
  Timer timer_;  // For the next dial, the wait for a welcome, or the next beat.
  std::unique_ptr<Pending> dialling_;
  std::unique_ptr<Connection> connection_;
  bool welcomed_ = false;
  Duration heartbeat_{};
  int unanswered_beats_ = 0;
  Duration pause_{};  // The last, before its jitter.
  Duration longest_pause_ = kLongestPause;
  std::minstd_rand jitter_{std::random_device{}()};
};

}  // namespace allot::net
