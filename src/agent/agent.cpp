#include "agent/agent.h"

#include "base/log.h"
#include "step/system.h"

namespace allot::agent {

Agent::Agent(net::EventLoop& loop, const Relay::Limits& limits, ControllerLink::Dial dial)
    : link_(loop, std::move(dial),
            {.registration = [this] { return registration(); },
             .on_message = std::bind_front(&Agent::take_message, this),
             .on_down = [this] { relay_.fail_requests(); }}),
      relay_(link_, limits) {}

Result<std::unique_ptr<Agent>> Agent::start(net::EventLoop& loop, const AgentSettings& settings,
                                            ControllerLink::Dial dial) {
  auto made = std::make_unique<Agent>(loop, settings.relay_limits, std::move(dial));
  Agent* const agent = made.get();
  if (settings.node) {
    ALLOT_ASSIGN(agent->node_,
                 Node::open(loop, *settings.node, {std::bind_front(&Agent::report_end, agent), [agent] {
                                                     agent->link_.register_again();
                                                   }}));
  }
  if (const std::size_t slash = settings.socket.rfind('/'); slash != std::string::npos && slash > 0) {
    ALLOT_TRY(step::make_folders(settings.socket.substr(0, slash), 0755));
  }
  ALLOT_ASSIGN(agent->listener_,
               net::listen_unix(loop, settings.socket, std::bind_front(&Relay::admit, &agent->relay_)));
  agent->link_.start();
  return made;
}

pb::Register Agent::registration() const {
  pb::Register registration;
  if (node_) *registration.add_nodes() = node_->report();
  return registration;
}

void Agent::take_message(pb::ControllerMessage& message) {
  if (message.has_relay_reply()) relay_.deliver(message.relay_reply());
  if (message.has_control() && node_) node_->control(message.control());
  if (message.has_launch()) {
    const std::uint32_t job_id = message.launch().job_id();
    if (const auto taken = launch(std::move(*message.mutable_launch())); !taken) {
      log::warning("refused the launch of job {}: {}", job_id, taken.error().message);
    }
  }
}

Result<> Agent::launch(pb::Launch launch) {
  if (!node_) return fail("this agent only relays");
  if (Epoch{launch.epoch()} < link_.epoch()) {
    return fail("it has epoch {}, and the controller's is {}", launch.epoch(), raw(link_.epoch()));
  }
  return node_->launch(std::move(launch));
}

void Agent::report_end(const pb::StepEnded& ended) {
  pb::AgentMessage message;
  *message.mutable_step_ended() = ended;
  link_.send(message);
}

}  // namespace allot::agent
