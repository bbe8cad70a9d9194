#include "submitter.h"

#include <algorithm>
#include <utility>

#include "base/version.h"

namespace allot::bench {
namespace {

constexpr Duration kRest{8};
constexpr Duration kShortestPause{20};
constexpr Duration kLongestPause{250};

// A full queue passes too, so that MaxJobCount can set the pace.
bool is_passing(Fault fault) {
  return fault == Fault::busy || fault == Fault::outcome_unknown || fault == Fault::queue_full;
}

}  // namespace

Submitter::Submitter(Plan plan, Workload workload)
    : plan_(std::move(plan)),
      workload_(std::move(workload)),
      link_(loop_,
            std::bind_front(net::connect_to_controller, std::ref(loop_), plan_.controller, plan_.identity),
            {.on_connected = [this] { send_registration(); },
             .on_frame = [this](std::string_view frame) { take_frame(frame); },
             .on_beat = [this] { send_heartbeat(); },
             .on_down = [this](const std::string& cause, bool /*was_welcomed*/) { lose_link(cause); }}) {
  tally_.ids.resize(plan_.count);
}

Result<Submitter::Tally> Submitter::run() {
  link_.start(kLongestPause);
  watch_progress();
  loop_.run();
  if (failure_) return Failed(*failure_);
  return std::move(tally_);
}

void Submitter::send_registration() {
  pb::AgentMessage message;
  message.mutable_registration()->set_version(kProtocolVersion);
  link_.connection()->send(message.SerializeAsString());
}

void Submitter::send_heartbeat() {
  pb::AgentMessage message;
  message.mutable_heartbeat();
  link_.connection()->send(message.SerializeAsString());
}

// The next welcome sends all that is unanswered again.
void Submitter::lose_link(const std::string& cause) {
  obstacle_ = cause;
  retry_timer_.cancel();
  deferred_.clear();
}

void Submitter::take_frame(std::string_view frame) {
  if (!incoming_.ParseFromArray(frame.data(), static_cast<int>(frame.size())))
    return give_up(fail("the controller sent an unreadable message"));
  if (incoming_.has_relay_reply()) return take_reply(incoming_.relay_reply());
  if (incoming_.has_welcome()) return take_welcome(incoming_.welcome());
  if (incoming_.has_resync()) return send_registration();
  if (incoming_.has_refusal()) give_up(fail("the controller refused: {}", incoming_.refusal().message()));
}

void Submitter::take_welcome(const pb::Welcome& welcome) {
  const bool was_welcomed = link_.is_welcomed();
  link_.note_welcome(Duration{welcome.heartbeat_ms()});
  if (was_welcomed) return;
  ++tally_.connections;
  if (sent_ == 0) tally_.began = Clock::now();
  for (std::uint32_t number = 0; number < sent_; ++number) {
    if (tally_.ids[number] != 0) continue;
    ++tally_.retries;
    send(number);
  }
  fill_window();
}

// Lets replies gather. To wake for each commit's few, with cold caches, would cost more than the jobs do.
void Submitter::rest_soon() {
  if (std::exchange(is_resting_, true)) return;
  loop_.post([this] {
    if (link_.connection() != nullptr) link_.connection()->pause();
    rest_timer_.start(kRest, [this] {
      is_resting_ = false;
      if (link_.connection() != nullptr) link_.connection()->resume();
    });
  });
}

void Submitter::take_reply(const pb::RelayReply& relayed) {
  rest_soon();
  if (relayed.stream() >= sent_ || tally_.ids[relayed.stream()] != 0)
    return give_up(fail("submission {} got an answer that it did not await", relayed.stream()));
  const auto number = static_cast<std::uint32_t>(relayed.stream());
  if (!reply_.ParseFromString(relayed.reply())) return give_up(fail("a reply is unreadable"));
  if (reply_.has_failure() && is_passing(static_cast<Fault>(reply_.failure().fault()))) {
    obstacle_ = reply_.failure().message();
    return retry_later(number);
  }
  if (reply_.submitted().job_id() == 0)
    return give_up(fail("submission {} got no id: {}", number, reply_.failure().message()));
  tally_.ids[number] = reply_.submitted().job_id();
  if (++accepted_ == plan_.count) return loop_.stop();
  fill_window();
}

// The pause doubles for as long as nothing is accepted.
void Submitter::retry_later(std::uint32_t number) {
  deferred_.push_back(number);
  if (deferred_.size() > 1) return;
  const bool is_stuck = std::exchange(accepted_at_last_retry_, accepted_) == accepted_;
  retry_pause_ = std::clamp(is_stuck ? retry_pause_ * 2 : Duration{0}, kShortestPause, kLongestPause);
  retry_timer_.start(retry_pause_, [this] {
    tally_.retries += deferred_.size();
    for (const std::uint32_t each : std::exchange(deferred_, {})) send(each);
  });
}

// A quarter of it at a time, which keeps the caches warm and the writes full.
void Submitter::fill_window() {
  if (sent_ - accepted_ > plan_.window - plan_.window / 4) return;
  while (sent_ < plan_.count && sent_ - accepted_ < plan_.window) {
    send(sent_++);
    tally_.request_bytes += outgoing_.relay().request().size();
  }
}

void Submitter::send(std::uint32_t number) {
  pb::Relay& relay = *outgoing_.mutable_relay();
  relay.set_stream(number);
  workload_.describe(number, relay);
  outgoing_.SerializeToString(&frame_);
  link_.connection()->send(frame_);
}

void Submitter::watch_progress() {
  progress_timer_.start(plan_.patience, [this, before = accepted_] {
    if (accepted_ > before) return watch_progress();
    give_up(fail("{} of {} were accepted, and then none for {} s: {}", accepted_, plan_.count,
                 plan_.patience.count(), obstacle_));
  });
}

void Submitter::give_up(Failed failure) {
  if (!failure_) failure_ = std::move(failure.value());
  loop_.stop();
}

}  // namespace allot::bench
