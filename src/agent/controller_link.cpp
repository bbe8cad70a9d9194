#include "agent/controller_link.h"

#include "agent/hardware.h"
#include "base/log.h"
#include "base/version.h"
#include "step/system.h"

namespace allot::agent {

ControllerLink::ControllerLink(net::EventLoop& loop, Dial dial, Handlers handlers)
    : handlers_(std::move(handlers)),
      uplink_(loop, std::move(dial),
              {.on_connected =
                   [this] {
                     content_ = {};
                     register_again();
                   },
               .on_frame = std::bind_front(&ControllerLink::take_frame, this),
               .on_beat = [this] { beat(); },
               .on_down = std::bind_front(&ControllerLink::note_down, this)}) {}

Result<> ControllerLink::check_up() const {
  if (uplink_.is_welcomed()) return {};
  return fail_because(Fault::unreachable, down_cause_);
}

std::size_t ControllerLink::queued_bytes() const {
  return uplink_.connection() != nullptr ? uplink_.connection()->queued_bytes() : 0;
}

void ControllerLink::send(const pb::AgentMessage& message) {
  if (net::Connection* connection = uplink_.connection()) connection->send(message.SerializeAsString());
}

void ControllerLink::register_again() {
  if (uplink_.connection() == nullptr) return;
  pb::AgentMessage message;
  *message.mutable_registration() = handlers_.registration();
  message.mutable_registration()->set_version(kProtocolVersion);
  message.mutable_registration()->set_keeps_content(true);
  allegiance_.sign(*message.mutable_registration());
  clock_.note_question();
  send(message);
}

void ControllerLink::take_frame(std::string_view frame) {
  pb::ControllerMessage message;
  if (!step::parse_message(frame, message))
    return uplink_.go_down("the controller sent an unreadable message");
  switch (message.body_case()) {
    case pb::ControllerMessage::kWelcome: return take_welcome(message);
    case pb::ControllerMessage::kResync:
      allegiance_.follow(0, Epoch{message.resync().epoch()});
      return register_again();
    case pb::ControllerMessage::kRefusal:
      return uplink_.go_down("the controller refused this agent: " + message.refusal().message());
    case pb::ControllerMessage::kLaunch:
      if (content_.complete(*message.mutable_launch())) return handlers_.on_message(message);
      return uplink_.go_down("the controller named a script or an environment that it has not sent");
    case pb::ControllerMessage::kControl:
    case pb::ControllerMessage::kRelayReply: return handlers_.on_message(message);
    case pb::ControllerMessage::kHeartbeat:
      if (message.heartbeat().has_now_ms()) clock_.note_answer(from_ms(message.heartbeat().now_ms()));
      return;
    case pb::ControllerMessage::BODY_NOT_SET: return handlers_.on_message(message);
  }
}

void ControllerLink::take_welcome(pb::ControllerMessage& message) {
  const pb::Welcome& welcome = message.welcome();
  if (!allegiance_.follow(0, Epoch{welcome.epoch()})) {
    return uplink_.go_down(fmt::format(
        "the controller has epoch {}, and one with epoch {} has been in charge; if its state was replaced on "
        "purpose, restart this agent",
        welcome.epoch(), raw(epoch())));
  }
  controller_key_ = uplink_.connection()->peer_key();
  if (welcome.has_now_ms()) clock_.note_answer(from_ms(welcome.now_ms()));
  down_cause_.clear();
  if (!uplink_.is_welcomed()) log::info("registered with the controller, whose epoch is {}", raw(epoch()));
  uplink_.note_welcome(Duration{welcome.heartbeat_ms()});
  handlers_.on_message(message);
}

void ControllerLink::beat() {
  pb::AgentMessage message;
  *message.mutable_heartbeat()->mutable_load() = measure_load();
  clock_.note_question();
  send(message);
}

void ControllerLink::note_down(const std::string& cause, bool was_welcomed) {
  if (cause != down_cause_) log::warning("no link to the controller, trying again: {}", cause);
  down_cause_ = cause;
  if (was_welcomed) handlers_.on_down();
}

}  // namespace allot::agent
