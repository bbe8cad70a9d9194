#include "agent/controller_link.h"

#include "agent/hardware.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "step/system.h"

namespace allot::agent {

ControllerLink::Line::Line(ControllerLink& owner, net::EventLoop& loop, Dial dial, std::size_t place)
    : number(place),
      uplink(loop, std::move(dial),
             {.on_connected =
                  [this, &owner] {
                    content = {};
                    owner.register_on(*this);
                  },
              .on_frame = [this, &owner](std::string_view frame) { owner.take_frame(*this, frame); },
              .on_beat = [this, &owner] { owner.beat(*this); },
              .on_down = [this, &owner](const std::string& cause,
                                        bool /*was_welcomed*/) { owner.note_down(*this, cause); }}) {}

ControllerLink::ControllerLink(net::EventLoop& loop, std::vector<Dial> dials, Handlers handlers)
    : handlers_(std::move(handlers)), allegiance_(dials.size()) {
  for (Dial& dial : dials) lines_.emplace_back(*this, loop, std::move(dial), lines_.size());
}

void ControllerLink::start(Duration longest_pause) {
  for (Line& line : lines_) line.uplink.start(longest_pause);
}

Result<> ControllerLink::check_up() const {
  if (welcomed_ != nullptr) return {};
  std::vector<std::string_view> causes;
  for (const Line& line : lines_) {
    if (line.standby && !line.standby->knows_a_leader())
      return fail_because(Fault::unreachable, line.down_cause);
    if (!line.down_cause.empty()) causes.push_back(line.down_cause);
  }
  return fail_because(Fault::unreachable, join(causes, "; "));
}

std::size_t ControllerLink::queued_bytes() const {
  return welcomed_ != nullptr ? welcomed_->uplink.connection()->queued_bytes() : 0;
}

// Until a welcome comes, any that has a registration may be the leader, and must hear what happens after it.
bool ControllerLink::is_addressed(const Line& line) const {
  return welcomed_ != nullptr ? welcomed_ == &line : line.uplink.connection() != nullptr && !line.standby;
}

void ControllerLink::send(const pb::AgentMessage& message) {
  for (const Line& line : lines_) {
    if (is_addressed(line)) line.uplink.connection()->send(message.SerializeAsString());
  }
}

void ControllerLink::register_again() {
  for (Line& line : lines_) {
    if (is_addressed(line)) register_on(line);
  }
}

void ControllerLink::register_on(Line& line) {
  pb::AgentMessage message;
  *message.mutable_registration() = handlers_.registration();
  message.mutable_registration()->set_version(kProtocolVersion);
  message.mutable_registration()->set_keeps_content(true);
  allegiance_.sign(*message.mutable_registration());
  clock_.note_question();
  line.standby.reset();
  line.uplink.connection()->send(message.SerializeAsString());
}

void ControllerLink::take_frame(Line& line, std::string_view frame) {
  pb::ControllerMessage message;
  if (!step::parse_message(frame, message))
    return line.uplink.go_down("the controller sent an unreadable message");
  switch (message.body_case()) {
    case pb::ControllerMessage::kWelcome: return take_welcome(line, message);
    case pb::ControllerMessage::kStandby: return take_standby(line, message.standby());
    case pb::ControllerMessage::kResync:
      if (!message.resync().has_epoch() || follow(line, Epoch{message.resync().epoch()})) register_on(line);
      return;
    case pb::ControllerMessage::kRefusal:
      return line.uplink.go_down("the controller refused this agent: " + message.refusal().message());
    case pb::ControllerMessage::kLaunch:
      if (line.content.complete(*message.mutable_launch())) break;
      return line.uplink.go_down("the controller named a script or an environment that it has not sent");
    case pb::ControllerMessage::kHeartbeat:
      if (welcomed_ == &line && message.heartbeat().has_now_ms())
        clock_.note_answer(from_ms(message.heartbeat().now_ms()));
      return;
    case pb::ControllerMessage::kControl:
    case pb::ControllerMessage::kRelayReply:
    case pb::ControllerMessage::BODY_NOT_SET: break;
  }
  if (allegiance_.obeys(line.number)) handlers_.on_message(message);
}

bool ControllerLink::follow(Line& line, Epoch announced) {
  if (!allegiance_.follow(line.number, announced)) {
    line.uplink.go_down(fmt::format(
        "the controller has epoch {}, and one with epoch {} has been in charge; if its state was replaced on "
        "purpose, restart this agent",
        raw(announced), raw(epoch())));
    return false;
  }
  if (welcomed_ != nullptr && welcomed_ != &line) leave(*welcomed_);
  return true;
}

void ControllerLink::take_welcome(Line& line, pb::ControllerMessage& message) {
  const pb::Welcome& welcome = message.welcome();
  if (!follow(line, Epoch{welcome.epoch()})) return;
  controller_key_ = line.uplink.connection()->peer_key();
  if (welcome.has_now_ms()) clock_.note_answer(from_ms(welcome.now_ms()));
  line.down_cause.clear();
  if (std::exchange(welcomed_, &line) == nullptr)
    log::info("registered with the controller, whose epoch is {}", raw(epoch()));
  line.uplink.note_welcome(Duration{welcome.heartbeat_ms()});
  handlers_.on_message(message);
}

void ControllerLink::take_standby(Line& line, const pb::Standby& standby) {
  if (standby.cause() != line.down_cause) log::info("{}", standby.cause());
  line.down_cause = standby.cause();
  line.standby = standby;
  line.uplink.note_welcome(Duration{standby.heartbeat_ms()});
  leave(line);
}

void ControllerLink::beat(Line& line) {
  pb::AgentMessage message;
  pb::Heartbeat& heartbeat = *message.mutable_heartbeat();
  if (welcomed_ == &line) {
    *heartbeat.mutable_load() = measure_load();
    clock_.note_question();
  }
  line.uplink.connection()->send(message.SerializeAsString());
}

void ControllerLink::note_down(Line& line, const std::string& cause) {
  if (cause != line.down_cause) log::warning("no link to the controller, trying again: {}", cause);
  line.down_cause = cause;
  line.standby.reset();
  leave(line);
}

void ControllerLink::leave(const Line& line) {
  allegiance_.leave(line.number);
  if (welcomed_ != &line) return;
  welcomed_ = nullptr;
  handlers_.on_down();
}

}  // namespace allot::agent
