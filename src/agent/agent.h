#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/controller_link.h"
#include "agent/node.h"
#include "agent/relay.h"

namespace allot::agent {

struct AgentSettings {
  std::string socket;
  std::optional<NodeSettings> node;  // None for an agent that only relays.
  Relay::Limits relay_limits;
};

// Joins the link to the controller, the relay for commands and the node that runs jobs.
class Agent {
 public:
  // The process must ignore SIGCHLD, which leaves the kernel to reap its steps.
  static Result<std::unique_ptr<Agent>> start(net::EventLoop& loop, const AgentSettings& settings,
                                              ControllerLink::Dial dial);
  Agent(net::EventLoop& loop, const Relay::Limits& limits, ControllerLink::Dial dial);

 private:
  pb::Register registration() const;
  void take_message(pb::ControllerMessage& message);
  Result<> launch(pb::Launch launch);
  void report_end(const pb::StepEnded& ended);

  ControllerLink link_;
  Relay relay_;
  std::unique_ptr<Node> node_;
  std::unique_ptr<net::Pending> listener_;
};

}  // namespace allot::agent
