#include "net/uplink.h"

#include <algorithm>
#include <utility>

namespace allot::net {
namespace {

constexpr Duration kFirstPause{10};
constexpr Duration kShortestHeartbeat{10};
constexpr std::chrono::seconds kWelcomePatience{30};
constexpr int kMostUnansweredBeats = 3;

}  // namespace

Uplink::Uplink(EventLoop& loop, Dial dial, Handlers handlers)
    : dial_(std::move(dial)), handlers_(std::move(handlers)), timer_(loop) {}

void Uplink::start(Duration longest_pause) {
  longest_pause_ = longest_pause;
  dial();
}

void Uplink::dial() {
  dialling_ = dial_([this](Result<std::unique_ptr<Connection>> dialled) {
    dialled ? take_connection(std::move(*dialled)) : go_down(dialled.error().message);
  });
}

void Uplink::take_connection(std::unique_ptr<Connection> connection) {
  connection_ = std::move(connection);
  connection_->start({.on_frame = handlers_.on_frame,
                      .on_close = [this](const Error& cause) { go_down(cause.message); },
                      // A long message in progress is a sign of life too.
                      .on_bytes = [this](std::size_t /*count*/) { unanswered_beats_ = 0; }});
  timer_.start(kWelcomePatience, [this] { go_down("the controller did not answer the registration"); });
  handlers_.on_connected();
}

void Uplink::note_welcome(Duration heartbeat) {
  welcomed_ = true;
  pause_ = {};
  heartbeat_ = std::max(heartbeat, kShortestHeartbeat);
  timer_.start(heartbeat_, [this] { beat(); });
}

// Beats are counted, not seconds, so that an agent that was itself paused does not blame the link.
void Uplink::beat() {
  if (unanswered_beats_++ >= kMostUnansweredBeats)
    return go_down(fmt::format("the controller has not answered {} heartbeats", kMostUnansweredBeats));
  timer_.start(heartbeat_, [this] { beat(); });
  handlers_.on_beat();
}

void Uplink::go_down(const std::string& cause) {
  connection_.reset();
  pause_ = std::min(std::max(pause_ + pause_ / 2, kFirstPause), longest_pause_);
  std::uniform_int_distribution<Duration::rep> spread(pause_.count() / 2, pause_.count());
  timer_.start(Duration{spread(jitter_)}, [this] { dial(); });
  handlers_.on_down(cause, std::exchange(welcomed_, false));
}

}  // namespace allot::net
