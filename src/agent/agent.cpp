#include "agent/agent.h"

#include "base/log.h"
#include "step/system.h"

namespace allot::agent {
namespace {

// Agents that only relay are few, and people are waiting on them.
constexpr Duration kLongestPauseOfRelay{150};

}  // namespace

Agent::Agent(net::EventLoop& loop, const Relay::Limits& limits, std::vector<ControllerLink::Dial> dials)
    : link_(loop, std::move(dials),
            {.registration = [this] { return registration(); },
             .on_message = std::bind_front(&Agent::take_message, this),
             .on_down = [this] { relay_.fail_requests(); }}),
      relay_(link_, limits) {}

Result<std::unique_ptr<Agent>> Agent::start(net::EventLoop& loop, const AgentSettings& settings,
                                            std::vector<ControllerLink::Dial> dials) {
  auto made = std::make_unique<Agent>(loop, settings.relay_limits, std::move(dials));
  Agent* const agent = made.get();
  if (settings.node) {
    Node::Handlers handlers{std::bind_front(&ControllerLink::send, &agent->link_),
                            [agent] { agent->link_.register_again(); }};
    ALLOT_ASSIGN(agent->node_, Node::open(loop, agent->link_.clock(), *settings.node, std::move(handlers)));
  }
  Routes* const routes = &agent->routes_.emplace(loop, settings.identity, agent->link_, agent->node_.get(),
                                                 settings.route_limits);
  agent->trust_.emplace(loop, settings.identity, agent->link_, routes->edges());
  if (settings.node) ALLOT_TRY(agent->listen_for_agents(loop, settings));
  if (const std::size_t slash = settings.socket.rfind('/'); slash != std::string::npos && slash > 0) {
    ALLOT_TRY(step::make_folders(settings.socket.substr(0, slash), 0755));
  }
  // First, so that whoever gets a grant through the other socket finds this one.
  ALLOT_ASSIGN(agent->route_listener_, net::listen_unix(loop, settings.socket + "-steps",
                                                        std::bind_front(&Routes::admit_client, routes)));
  ALLOT_ASSIGN(agent->command_listener_,
               net::listen_unix(loop, settings.socket, std::bind_front(&Relay::admit, &agent->relay_)));
  agent->link_.start(settings.node ? net::Uplink::kLongestPause : kLongestPauseOfRelay);
  return made;
}

Result<> Agent::listen_for_agents(net::EventLoop& loop, const AgentSettings& settings) {
  const auto listen = [&](const net::Endpoint& endpoint) {
    return net::listen_tls(loop, endpoint, settings.identity,
                           std::bind_front(&Routes::admit_agent, &*routes_));
  };
  const net::Endpoint endpoint = settings.listen.value_or(net::Endpoint{"", kUsualPeerPort});
  auto listener = listen(endpoint);
  if (!listener && !settings.listen) {
    log::warning("{}; taking another port for steps, which a firewall may not let through (see --listen)",
                 listener.error().message);
    listener = listen({});
  }
  if (!listener) return fail("{}; --listen says where other agents reach this one", listener.error().message);
  peer_listener_ = std::move(*listener);
  if (endpoint.host != "0.0.0.0" && endpoint.host != "::") peer_host_ = endpoint.host;
  return {};
}

pb::Register Agent::registration() const {
  pb::Register registration;
  if (!node_) return registration;
  pb::NodeReport& report = *registration.add_nodes() = node_->report();
  if (!peer_host_.empty()) report.set_peer_host(peer_host_);
  report.set_peer_port(peer_listener_->port());
  return registration;
}

void Agent::take_message(pb::ControllerMessage& message) {
  if (message.has_trust()) trust_->take(message);
  if (message.has_welcome()) routes_->set_tree_width(message.welcome().policy().tree_width());
  if (message.has_welcome() && node_) node_->adopt(message.welcome());
  if (message.has_relay_reply()) relay_.deliver(message.relay_reply());
  if (message.has_control() && node_) node_->attempts().control(message.control());
  if (message.has_launch()) {
    const std::uint32_t job_id = message.launch().job_id();
    if (const auto taken = launch(std::move(*message.mutable_launch())); !taken) {
      log::warning("refused the launch of job {}: {}", job_id, taken.error().message);
    }
  }
}

Result<> Agent::launch(pb::Launch launch) {
  if (!node_) return fail("this agent only relays");
  return node_->attempts().launch(std::move(launch), link_.epoch());
}

}  // namespace allot::agent
