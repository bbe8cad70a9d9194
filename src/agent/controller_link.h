#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "agent.pb.h"
#include "agent/controller_clock.h"
#include "agent/kept_content.h"
#include "agent/reconcile/allegiance.h"
#include "net/uplink.h"

namespace allot::agent {

// The agent's side of its links, one to each controller: it registers, and follows the leader, its epoch and
// its clock. A standby's link is kept open, so that the agent hears at once when that one comes to lead.
class ControllerLink {
 public:
  using Dialled = net::Uplink::Dialled;
  using Dial = net::Uplink::Dial;

  struct Handlers {
    std::function<pb::Register()> registration;
    std::function<void(pb::ControllerMessage&)> on_message;  // The leader's, but for heartbeats and resyncs.
    std::function<void()> on_down;
  };

  ControllerLink(net::EventLoop& loop, std::vector<Dial> dials, Handlers handlers);

  void start(Duration longest_pause);

  // Fails with Fault::unreachable and the latest cause, until the leader has welcomed this agent.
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
  struct Line {
    Line(ControllerLink& owner, net::EventLoop& loop, Dial dial, std::size_t place);

    std::size_t number;
    net::Uplink uplink;
    KeptContent content;
    std::optional<pb::Standby> standby;  // Its last word, if it has not been sent a registration since.
    std::string down_cause = "the agent has only just started";
  };

  void register_on(Line& line);
  void take_frame(Line& line, std::string_view frame);
  bool follow(Line& line, Epoch announced);
  void take_welcome(Line& line, pb::ControllerMessage& message);
  void take_standby(Line& line, const pb::Standby& standby);
  void beat(Line& line);
  void note_down(Line& line, const std::string& cause);
  void leave(const Line& line);
  bool is_addressed(const Line& line) const;

  Handlers handlers_;
  Allegiance allegiance_;
  std::deque<Line> lines_;
  const Line* welcomed_ = nullptr;
  ControllerClock clock_;
  std::shared_ptr<const net::PublicKey> controller_key_;
};

}  // namespace allot::agent
