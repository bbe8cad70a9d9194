#include "step/audience.h"

#include <sys/socket.h>

#include <algorithm>

#include "base/limits.h"

namespace allot::step {
namespace {

constexpr std::size_t kMostRoutes = 2 * limits::kObservers;  // With those that are yet to be opened.
constexpr std::size_t kMostUnsentBytes = limits::kMiB;
constexpr std::size_t kMpiWindowBytes = 4 * limits::kMiB;

std::size_t fitted_window(std::uint32_t wanted) {
  constexpr std::size_t kLeast = 1024;
  return wanted == 0 ? limits::kMiB : std::clamp<std::size_t>(wanted, kLeast, limits::kOutputWindowBytes);
}

}  // namespace

Audience::Audience(Fd listener, std::uint32_t slot, std::uint32_t window_bytes, Obey obey)
    : listener_(std::move(listener)),
      slot_(slot),
      obey_(std::move(obey)),
      log_(slot),
      window_(fitted_window(window_bytes)) {}

std::size_t Audience::output_room() const {
  return window_ - std::min(window_, log_.unacknowledged_output());
}

bool Audience::has_mpi_room() const { return log_.unacknowledged_mpi() < kMpiWindowBytes; }

bool Audience::observers_have_all() const {
  return std::ranges::none_of(routes_, [&](const Route& route) {
    return route.observes() && !route.is_over &&
           (route.next_event <= log_.last() || !route.unacknowledged.empty());
  });
}

pb::Upward::Progress& Audience::progress_of(Route& route) {
  return route.observes() ? route.progress : progress_;
}

void Audience::credit_input(Sender sender, std::size_t bytes) {
  if (sender == Sender::client) progress_.set_input_bytes(progress_.input_bytes() + bytes);
  for (Route& route : routes_) {
    if (route.sender != sender) continue;
    if (route.observes()) route.progress.set_input_bytes(route.progress.input_bytes() + bytes);
    route.owes_progress = true;
  }
}

void Audience::watch(Poller& poller, bool takes_orders) {
  routes_.remove_if([](const Route& route) { return route.is_over; });
  std::uint64_t wanted = UINT64_MAX;
  for (Route& route : routes_) {
    route.socket.flush();
    while (route.sender && queue_more(route)) route.socket.flush();
    if (route.observes()) wanted = std::min(wanted, route.next_event);
    if (route.socket.unsent_bytes() > 0) poller.on_writable(route.socket.descriptor(), [] {});
    if (route.sender && !takes_orders) continue;
    poller.on_readable(route.socket.descriptor(), [this, &route] {
      if (route.is_over) return;
      route.is_over = !route.socket.receive([&](std::string_view bytes) { return take(route, bytes); });
      if (route.is_over && route.sender == Sender::client) absent_since_ = Clock::now();
    });
  }
  log_.trim(wanted);
  if (routes_.size() < kMostRoutes) poller.on_readable(listener_.get(), [this] { accept_route(); });
}

// Returns whether there was anything.
bool Audience::queue_more(Route& route) {
  const std::size_t before = route.socket.unsent_bytes();
  if (before < kMostUnsentBytes && std::exchange(route.owes_progress, false)) {
    pb::Upward upward;
    upward.set_slot(slot_);
    *upward.mutable_progress() = progress_of(route);
    route.socket.queue(frame_of(upward));
  }
  route.next_event = std::max(route.next_event, log_.first());
  for (; route.next_event <= log_.last() && route.socket.unsent_bytes() < kMostUnsentBytes;
       ++route.next_event) {
    const EventLog::Entry& entry = log_.at(route.next_event);
    if (route.observes()) {
      if (route.unacknowledged_cost >= route.window) break;
      if (entry.is_mpi) continue;
      route.unacknowledged.emplace_back(route.next_event, entry.cost);
      route.unacknowledged_cost += entry.cost;
    }
    route.socket.queue(entry.frame);
  }
  return route.socket.unsent_bytes() > before;
}

void Audience::accept_route() {
  Fd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (socket) routes_.push_back({.socket = FrameSocket(std::move(socket))});
}

bool Audience::take(Route& route, std::string_view bytes) {
  pb::Downward frame;
  if (!parse_message(bytes, frame)) return false;
  if (!route.sender) return frame.has_open() && open(route, frame);
  if (frame.has_slot() && frame.slot() != slot_) return true;
  if (frame.has_acknowledged()) acknowledge(route, frame.acknowledged());
  if (frame.has_order() && frame.order().number() > progress_of(route).last_order()) {
    progress_of(route).set_last_order(frame.order().number());
    route.owes_progress = true;
    obey_(*route.sender, *frame.mutable_order());
  }
  return true;
}

bool Audience::open(Route& route, const pb::Downward& first) {
  if (!first.has_right() || first.right() == pb::Grant::MEASURE) {
    refuse(route, "the grant gives no right to the tasks' input and output");
    return false;
  }
  const std::size_t window = fitted_window(first.open().window_bytes());
  if (first.right() == pb::Grant::RUN) {
    for (Route& earlier : routes_) earlier.is_over |= earlier.sender == Sender::client;
    route.sender = Sender::client;
    window_ = window;
    absent_since_.reset();
  } else if (std::cmp_less(std::ranges::count_if(routes_, &Route::observes), limits::kObservers)) {
    route.sender = Sender{++observers_seen_};
    route.window = window;
  } else {
    refuse(route, fmt::format("the step already has {} observers, which is the limit", limits::kObservers));
    return false;
  }
  const auto& ends = first.open().ends();
  const auto end = std::ranges::find(ends, slot_, &pb::OpenRoute::End::slot);
  route.next_event = std::min(end == ends.end() ? 0 : end->received(), log_.last()) + 1;
  if (!route.observes()) route.next_event = std::max(route.next_event, log_.acknowledged() + 1);
  route.owes_progress = true;
  return true;
}

void Audience::refuse(Route& route, const std::string& cause) const {
  pb::Upward upward;
  upward.set_slot(slot_);
  upward.mutable_loss()->add_slots(slot_);
  upward.mutable_loss()->set_cause(cause);
  upward.mutable_loss()->set_is_final(true);
  route.socket.queue(frame_of(upward));
  route.socket.flush();
}

void Audience::acknowledge(Route& route, std::uint64_t number) {
  if (!route.observes()) return log_.acknowledge(number);
  for (auto& sent = route.unacknowledged; !sent.empty() && sent.front().first <= number; sent.pop_front()) {
    route.unacknowledged_cost -= sent.front().second;
  }
}

}  // namespace allot::step
