#include "agent/controller_link.h"

#include <algorithm>

#include "agent/hardware.h"
#include "base/log.h"
#include "base/version.h"
#include "step/system.h"

namespace allot::agent {
namespace {

constexpr Duration kFirstPause{10};
constexpr Duration kLongestPause{1500};
constexpr Duration kShortestHeartbeat{10};
constexpr std::chrono::seconds kWelcomePatience{30};
constexpr int kMostUnansweredBeats = 3;

// Half as long again after each failure.
Duration pause_after(int failures) {
  Duration pause = kFirstPause;
  for (int count = 0; count < failures && pause < kLongestPause; ++count) pause += pause / 2;
  return std::min(pause, kLongestPause);
}

}  // namespace

ControllerLink::ControllerLink(net::EventLoop& loop, Dial dial, Handlers handlers)
    : dial_(std::move(dial)), handlers_(std::move(handlers)), timer_(loop) {}

Result<> ControllerLink::check_up() const {
  if (welcomed_) return {};
  return fail_because(Fault::unreachable, down_cause_);
}

void ControllerLink::send(const pb::AgentMessage& message) {
  if (connection_) connection_->send(message.SerializeAsString());
}

void ControllerLink::register_again() {
  if (!connection_) return;
  pb::AgentMessage message;
  *message.mutable_registration() = handlers_.registration();
  message.mutable_registration()->set_version(kProtocolVersion);
  clock_.note_question();
  send(message);
}

void ControllerLink::dial() {
  dialling_ = dial_([this](Result<std::unique_ptr<net::Connection>> dialled) {
    dialled ? take_connection(std::move(*dialled)) : go_down(dialled.error().message);
  });
}

void ControllerLink::take_connection(std::unique_ptr<net::Connection> connection) {
  connection_ = std::move(connection);
  connection_->start({.on_frame = std::bind_front(&ControllerLink::take_frame, this),
                      .on_close = [this](const Error& cause) { go_down(cause.message); },
                      // A long message in progress is a sign of life too.
                      .on_bytes = [this](std::size_t /*count*/) { unanswered_beats_ = 0; }});
  register_again();
  timer_.start(kWelcomePatience, [this] { go_down("the controller did not answer the registration"); });
}

void ControllerLink::take_frame(std::string_view frame) {
  pb::ControllerMessage message;
  if (!step::parse_message(frame, message)) return go_down("the controller sent an unreadable message");
  switch (message.body_case()) {
    case pb::ControllerMessage::kWelcome: return take_welcome(message);
    case pb::ControllerMessage::kResync: return register_again();
    case pb::ControllerMessage::kRefusal:
      return go_down("the controller refused this agent: " + message.refusal().message());
    case pb::ControllerMessage::kLaunch:
    case pb::ControllerMessage::kControl:
    case pb::ControllerMessage::kRelayReply: return handlers_.on_message(message);
    case pb::ControllerMessage::kHeartbeat:
      if (message.heartbeat().has_now_ms()) clock_.note_answer(from_ms(message.heartbeat().now_ms()));
      return;
    case pb::ControllerMessage::BODY_NOT_SET: return;
  }
}

void ControllerLink::take_welcome(pb::ControllerMessage& message) {
  const pb::Welcome& welcome = message.welcome();
  if (Epoch{welcome.epoch()} < epoch_) {
    return go_down(fmt::format(
        "the controller has epoch {}, and one with epoch {} has been in charge; if its state was replaced on "
        "purpose, restart this agent",
        welcome.epoch(), raw(epoch_)));
  }
  epoch_ = Epoch{welcome.epoch()};
  controller_key_ = connection_->peer_key();
  if (welcome.has_now_ms()) clock_.note_answer(from_ms(welcome.now_ms()));
  failed_dials_ = 0;
  down_cause_.clear();
  if (!std::exchange(welcomed_, true))
    log::info("registered with the controller, whose epoch is {}", raw(epoch_));
  heartbeat_ = std::max(Duration{welcome.heartbeat_ms()}, kShortestHeartbeat);
  timer_.start(heartbeat_, [this] { beat(); });
  handlers_.on_message(message);
}

// Beats are counted, not seconds, so that an agent that was itself paused does not blame the link.
void ControllerLink::beat() {
  if (unanswered_beats_++ >= kMostUnansweredBeats) {
    return go_down(fmt::format("the controller has not answered {} heartbeats", kMostUnansweredBeats));
  }
  pb::AgentMessage message;
  *message.mutable_heartbeat()->mutable_load() = measure_load();
  clock_.note_question();
  send(message);
  timer_.start(heartbeat_, [this] { beat(); });
}

void ControllerLink::go_down(const std::string& cause) {
  if (cause != down_cause_) log::warning("no link to the controller, trying again: {}", cause);
  down_cause_ = cause;
  connection_.reset();
  const Duration pause = pause_after(failed_dials_++);
  std::uniform_int_distribution<Duration::rep> spread(pause.count() / 2, pause.count());
  timer_.start(Duration{spread(jitter_)}, [this] { dial(); });
  if (std::exchange(welcomed_, false)) handlers_.on_down();
}

}  // namespace allot::agent
