#include "net/reception.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <utility>

#include "net/address.h"

namespace allot::net {
namespace {

constexpr std::size_t kMostSilent = 4096;
constexpr std::size_t kMostHandshakes = 1024;
constexpr std::size_t kCallersATurn = 64;  // No more are accepted while so many have spoken and wait.
constexpr Duration kLeastGrace{1000};
constexpr int kGraceInUsualHandshakes = 4;
constexpr Duration kShortestShift{2};
constexpr Duration kLongestShift{20};

// Callers who are not yet known must leave most descriptors to those who are.
std::size_t within_descriptors(std::size_t wanted, std::size_t parts) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<std::size_t>(limit.rlim_cur / parts, 1, wanted);
}

// An error counts as any event.
bool is_ready_for(const Fd& socket, short event) {
  pollfd probe{.fd = socket.get(), .events = event};
  return poll(&probe, 1, 0) > 0;
}

}  // namespace

Reception::Reception(EventLoop& loop, Fd listener, std::shared_ptr<TlsIdentity> identity, OnAccept on_accept)
    : loop_(loop),
      identity_(std::move(identity)),
      on_accept_(std::make_shared<OnAccept>(std::move(on_accept))),
      most_silent_(within_descriptors(kMostSilent, 8)),
      most_handshakes_(within_descriptors(kMostHandshakes, 16)),
      work_timer_(loop),
      door_timer_(loop),
      refusals_(loop, "connections were refused"),
      acceptor_(loop, std::move(listener), [this](Fd socket) { greet(std::move(socket)); }, kCallersATurn) {}

void Reception::greet(Fd socket) {
  Address from;
  getpeername(socket.get(), from.get(), &from.size);
  const Number number = ++last_number_;
  Caller& caller = silent_.try_emplace(number, loop_, std::move(socket)).first->second;
  caller.address = from.text();
  caller.deadline.start(Handshake::kPatience, [this, number] {
    turn_away(number, fmt::format("no handshake within {} s", Handshake::kPatience.count()));
  });
  if (is_ready_for(caller.socket, POLLIN)) return line_up(number);
  caller.readiness->await(Direction::read, [this, number] { line_up(number); });
  if (silent_.size() > most_silent_)
    turn_away(silent_.begin()->first, fmt::format("over {} callers have said nothing", most_silent_));
  mind_door();
}

void Reception::line_up(Number number) {
  Caller& caller = spoken_.insert(silent_.extract(number)).position->second;
  caller.readiness.reset();
  caller.deadline.cancel();  // The wait from here on is not its doing.
  mind_door();
  work_after(Duration{0});
}

void Reception::turn_away(Number number, std::string_view cause) {
  log_refusal(silent_.extract(number).mapped().address, cause);
  mind_door();
}

// Accepts only while there is room for one more, or room can be made.
void Reception::mind_door() {
  const Duration wait =
      silent_.size() < most_silent_ ? Duration{0} : grace_left(silent_.begin()->second.arrived);
  if (wait > Duration{0}) door_timer_.start(wait, [this] { mind_door(); });
  wait > Duration{0} || spoken_.size() >= kCallersATurn ? acceptor_.pause() : acceptor_.resume();
}

Duration Reception::grace_left(Clock::time_point since) const {
  const auto grace = std::max<Clock::duration>(kLeastGrace, kGraceInUsualHandshakes * usual_handshake_);
  return std::chrono::ceil<Duration>(since + grace - Clock::now());
}

void Reception::work_after(Duration delay) {
  work_timer_.start(delay, [this] { work(); });
}

void Reception::work() {
  const std::weak_ptr<OnAccept> alive = on_accept_;
  const Clock::time_point began = Clock::now();
  const Clock::time_point until =
      began + std::clamp<Clock::duration>(began - rested_since_, kShortestShift, kLongestShift);
  while (take_step()) {
    if (alive.expired()) return;
    if (Clock::now() < until) continue;
    work_after(Duration{0});
    break;
  }
  rested_since_ = Clock::now();
  mind_door();
}

// Returns whether there was anything to do.
bool Reception::take_step() {
  if (!answered_.empty()) {
    const auto guest = guests_.find(answered_.front());
    answered_.pop_front();
    if (guest != guests_.end()) guest->second.handshake->advance();
    return true;
  }
  if (spoken_.empty()) return false;
  if (guests_.size() >= most_handshakes_) {
    const auto& [number, oldest] = *guests_.begin();
    if (const Duration left = grace_left(oldest.began); left > Duration{0}) {
      work_after(left);
      return false;
    }
    conclude(number, fail("over {} handshakes are in progress", most_handshakes_));
  }
  begin_handshake();
  return true;
}

void Reception::begin_handshake() {
  const auto entry = spoken_.extract(spoken_.begin());
  Caller& caller = entry.mapped();
  // One that has tired of waiting is worth no signature.
  if (is_ready_for(caller.socket, POLLRDHUP))
    return log_refusal(caller.address, closed_by_peer().value().message);
  auto transport =
      TlsTransport::open(loop_, std::move(caller.socket), *identity_, TlsTransport::Side::accepting);
  if (!transport) return log_refusal(caller.address, transport.error().message);
  const Number number = ++last_number_;
  auto handshake = std::make_unique<Handshake>(
      loop_, std::move(*transport), [this, number](auto outcome) { conclude(number, std::move(outcome)); },
      [this, number] {
        answered_.push_back(number);
        work_after(Duration{0});
      });
  guests_[number] = {std::move(caller.address), Clock::now(), std::move(handshake)};
  answered_.push_back(number);
}

void Reception::conclude(Number number, Result<Handshake::Verified> outcome) {
  const auto entry = guests_.extract(number);
  if (!spoken_.empty()) work_after(Duration{0});
  if (!outcome) return log_refusal(entry.mapped().address, outcome.error().message);
  usual_handshake_ += (Clock::now() - entry.mapped().began - usual_handshake_) / 8;
  const OnAccept on_accept = *on_accept_;  // The call may destroy the member.
  on_accept(std::move(outcome->connection), std::move(outcome->peer));
}

void Reception::log_refusal(std::string_view address, std::string_view cause) {
  refusals_.write(log::Level::warning, fmt::format("refused {}: {}", address, cause));
}

}  // namespace allot::net
