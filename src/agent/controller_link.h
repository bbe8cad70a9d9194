#pragma once

#include <functional>
#include <memory>
#include <string>

#include "agent.pb.h"
#include "agent/controller_clock.h"
#include "agent/kept_content.h"
#include "agent/reconcile/allegiance.h"
#include "net/uplink.h"

namespace allot::agent {

// The agent's side of its link to the controller: it registers, and follows the epoch and the clock.
class ControllerLink {
 public:
  using Dialled = net::Uplink::Dialled;
  using Dial = net::Uplink::Dial;

  struct Handlers {
    std::function<pb::Register()> registration;
    std::function<void(pb::ControllerMessage&)> on_message;  // All but heartbeats and resyncs.
    std::function<void()> on_down;
  };

  ControllerLink(net::EventLoop& loop, Dial dial, Handlers handlers);

  void start(Duration longest_pause) { uplink_.start(longest_pause); }

  // Fails with Fault::unreachable and the latest cause, until the controller has welcomed this agent.
  Result<> check_up() const;

  // The highest that any controller has announced.
  Epoch epoch() const { return allegiance_.epoch(); }
  const ControllerClock& clock() const { return clock_; }
  // Of the last controller that welcomed this agent, if any has.
  const net::PublicKey* controller_key() const { return controller_key_.get(); }
  std::size_t queued_bytes() const;

  // These do nothing without a connection: the next registration tells all.
  void send(const pb::AgentMessage& message);
  void register_again();

 private:
  void take_frame(std::string_view frame);
  void take_welcome(pb::ControllerMessage& message);
  void beat();
  void note_down(const std::string& cause, bool was_welcomed);

  Handlers handlers_;
  net::Uplink uplink_;
  Allegiance allegiance_{1};
  ControllerClock clock_;
  KeptContent content_;
  std::shared_ptr<const net::PublicKey> controller_key_;
  std::string down_cause_ = "the agent has only just started";
};

}  // namespace allot::agent
