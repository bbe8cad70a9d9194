#pragma once

#include <functional>
#include <memory>
#include <random>
#include <string>

#include "agent.pb.h"
#include "agent/controller_clock.h"
#include "net/connection.h"

namespace allot::agent {

// Keeps a connection to the controller: dials, registers, beats, and dials again when the link dies.
class ControllerLink {
 public:
  using Dialled = std::function<void(Result<std::unique_ptr<net::Connection>>)>;
  using Dial = std::function<std::unique_ptr<net::Pending>(Dialled)>;

  struct Handlers {
    std::function<pb::Register()> registration;
    std::function<void(pb::ControllerMessage&)> on_message;  // All but heartbeats and resyncs.
    std::function<void()> on_down;
  };

  ControllerLink(net::EventLoop& loop, Dial dial, Handlers handlers);

  void start() { dial(); }

  // Fails with Fault::unreachable and the latest cause, until the controller has welcomed this agent.
  Result<> check_up() const;

  // The highest that any controller has announced.
  Epoch epoch() const { return epoch_; }
  const ControllerClock& clock() const { return clock_; }
  // Of the last controller that welcomed this agent, if any has.
  const net::PublicKey* controller_key() const { return controller_key_.get(); }
  std::size_t queued_bytes() const { return connection_ ? connection_->queued_bytes() : 0; }

  // These do nothing without a connection: the next registration tells all.
  void send(const pb::AgentMessage& message);
  void register_again();

 private:
  void dial();
  void take_connection(std::unique_ptr<net::Connection> connection);
  void take_frame(std::string_view frame);
  void take_welcome(pb::ControllerMessage& message);
  void beat();
  void go_down(const std::string& cause);

  Dial dial_;
  Handlers handlers_;
  net::Timer timer_;  // For the next dial, the wait for a welcome, or the next beat.
  std::unique_ptr<net::Pending> dialling_;
  std::unique_ptr<net::Connection> connection_;
  bool welcomed_ = false;
  Epoch epoch_{};
  ControllerClock clock_;
  std::shared_ptr<const net::PublicKey> controller_key_;
  Duration heartbeat_{};
  int unanswered_beats_ = 0;
  int failed_dials_ = 0;
  std::string down_cause_ = "the agent has only just started";
  std::minstd_rand jitter_{std::random_device{}()};
};

}  // namespace allot::agent
