#include "emulator/link.h"

#include "base/log.h"
#include "base/version.h"
#include "emulator/script.h"
#include "emulator/skim.h"
#include "model/wire_fields.h"

namespace allot::emulator {
namespace {

constexpr int kNodesInARegister = 500;
constexpr std::size_t kStepsInARegister = 10'000;

}  // namespace

Link::Link(net::EventLoop& loop, net::Uplink::Dial dial, Commons& commons)
    : commons_(commons),
      uplink_(loop, std::move(dial),
              {.on_connected = [this] { register_nodes(); },
               .on_frame = [this](std::string_view frame) { take_frame(frame); },
               .on_beat =
                   [this] {
                     pb::AgentMessage message;
                     message.mutable_heartbeat();
                     send(message);
                   },
               .on_down =
                   [this](const std::string& cause, bool /*was_welcomed*/) {
                     awaited_welcomes_ = 0;
                     last_run_time_.reset();
                     set_connected(false);
                     commons_.on_news(cause);
                   }}) {}

void Link::send(const pb::AgentMessage& message) {
  message.SerializeToString(&commons_.frame);
  uplink_.connection()->send(commons_.frame);
}

void Link::register_nodes() {
  if (uplink_.connection() == nullptr) return;
  set_connected(false);
  pb::Register& registration = *commons_.registration.mutable_registration();
  auto node = nodes_.begin();
  do {
    registration.Clear();
    registration.set_version(kProtocolVersion);
    registration.set_keeps_content(true);
    for (std::size_t steps = 0; node != nodes_.end() && registration.nodes_size() < kNodesInARegister;
         ++node) {
      steps += (*node)->claims.size();
      if (steps > kStepsInARegister && !registration.nodes().empty()) break;  // A node is never divided.
      commons_.fleet.describe(**node, *registration.add_nodes());
    }
    send(commons_.registration);
    ++awaited_welcomes_;
  } while (node != nodes_.end());
}

void Link::tell(const Node& node, const Claim& claim) {
  if (uplink_.connection() == nullptr) return;
  pb::AgentMessage& message = claim.has_result() ? commons_.ended : commons_.ready;
  pb::StepEnded& news = claim.has_result() ? *message.mutable_step_ended() : *message.mutable_step_ready();
  news.Clear();
  news.set_node(node.name);
  Fleet::describe(claim, *news.mutable_report());
  send(message);
}

void Link::take_frame(std::string_view frame) {
  model::WireField body;
  bool is_readable = model::visit_fields(frame, [&](const model::WireField& field) {
    body = field;
    return true;
  });
  if (is_readable) {
    is_readable = body.number == pb::ControllerMessage::kLaunchFieldNumber    ? take_launch(body.bytes)
                  : body.number == pb::ControllerMessage::kControlFieldNumber ? take_control(body.bytes)
                                                                              : take_other(frame);
  }
  if (!is_readable) uplink_.go_down("the controller sent an unreadable message");
}

bool Link::take_launch(std::string_view bytes) {
  SkimmedLaunch launch;
  if (!skim_launch(bytes, launch) || (launch.same_script && !last_run_time_)) return false;
  if (launch.script) last_run_time_ = run_time_of(*launch.script);
  Fleet& fleet = commons_.fleet;
  Node* const node = fleet.find(launch.node);
  const auto refuse = [&](std::string_view cause) {
    log::warning("refused the launch of job {}: {}", launch.job_id, cause);
  };
  if (node == nullptr) {
    refuse(fmt::format("it is for node {}", launch.node));
  } else if (launch.epoch < commons_.epoch) {
    refuse(
        fmt::format("it has epoch {}, and the controller's is {}", raw(launch.epoch), raw(commons_.epoch)));
  } else if (launch.boot_id != fleet.boot_id()) {
    refuse(fmt::format("it is for boot {}, and this is {}", launch.boot_id, fleet.boot_id()));
  } else {
    fleet.launch(*node, launch.id, launch.script || launch.same_script ? *last_run_time_ : Duration{});
  }
  return true;
}

bool Link::take_control(std::string_view bytes) {
  pb::Control& control = commons_.control;
  if (!control.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return false;
  if (Node* node = commons_.fleet.find(control.node())) commons_.fleet.control(*node, control);
  return true;
}

bool Link::take_other(std::string_view frame) {
  pb::ControllerMessage message;
  if (!message.ParseFromArray(frame.data(), static_cast<int>(frame.size()))) return false;
  if (message.has_welcome()) take_welcome(message.welcome());
  if (message.has_standby()) take_standby(message.standby());
  if (message.has_resync()) register_nodes();
  if (message.has_refusal()) uplink_.go_down("the controller refused it: " + message.refusal().message());
  return true;
}

void Link::take_welcome(const pb::Welcome& welcome) {
  if (Epoch{welcome.epoch()} < commons_.epoch) {
    return uplink_.go_down(
        fmt::format("the controller has epoch {}, and one with epoch {} has been in charge", welcome.epoch(),
                    raw(commons_.epoch)));
  }
  commons_.epoch = Epoch{welcome.epoch()};
  uplink_.note_welcome(Duration{welcome.heartbeat_ms()});
  if (awaited_welcomes_ == 0) return;
  if (--awaited_welcomes_ > 0) return;
  set_connected(true);
  commons_.on_news({});
}

// No welcome follows. If the controller comes to lead, it asks for the nodes again.
void Link::take_standby(const pb::Standby& standby) {
  uplink_.note_welcome(Duration{standby.heartbeat_ms()});
  awaited_welcomes_ = 0;
  set_connected(false);
}

void Link::set_connected(bool is_connected) {
  if (std::exchange(is_connected_, is_connected) == is_connected) return;
  is_connected ? ++commons_.connected : --commons_.connected;
}

}  // namespace allot::emulator
