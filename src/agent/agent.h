#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/controller_link.h"
#include "agent/node.h"
#include "agent/relay.h"
#include "agent/routes.h"
#include "agent/trust.h"

namespace allot::agent {

inline constexpr std::uint16_t kUsualPeerPort = 6818;

struct AgentSettings {
  std::string socket;
  std::optional<NodeSettings> node;  // None for an agent that only relays.
  Relay::Limits relay_limits;
  std::shared_ptr<net::TlsIdentity> identity;
  std::optional<net::Endpoint>
      listen;  // For other agents. By default the usual port, or any if that is taken.
  RouteLedger::Limits route_limits;
};

// Joins the link to the controller, the relay for commands, the node that runs jobs and the routes of steps.
class Agent {
 public:
  // The process must ignore SIGCHLD, which leaves the kernel to reap its steps.
  static Result<std::unique_ptr<Agent>> start(net::EventLoop& loop, const AgentSettings& settings,
                                              std::vector<ControllerLink::Dial> dials);
  Agent(net::EventLoop& loop, const Relay::Limits& limits, std::vector<ControllerLink::Dial> dials);

 private:
  Result<> listen_for_agents(net::EventLoop& loop, const AgentSettings& settings);
  pb::Register registration() const;
  void take_message(pb::ControllerMessage& message);
  Result<> launch(pb::Launch launch);

  ControllerLink link_;
  Relay relay_;
  std::unique_ptr<Node> node_;
  std::optional<Routes> routes_;
  std::optional<Trust> trust_;
  std::unique_ptr<net::Pending> command_listener_;
  std::unique_ptr<net::Pending> route_listener_;
  std::unique_ptr<net::Listener> peer_listener_;
  std::string peer_host_;  // Empty if it listens on every address.
};

}  // namespace allot::agent
