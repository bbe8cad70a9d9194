#include "simulation/network.h"

namespace allot::simulation {

void Link::send(Side from, std::string frame) {
  world_.absorb(frame);
  world_.count("messages");
  if (world_.strikes("messages lost with their link", 300)) sever();
  End& to = ends_[1 - from];
  if (world_.strikes("messages repeated", 40)) carry(to, frame);
  carry(to, std::move(frame));
}

void Link::close(Side side) {
  if (!std::exchange(ends_[side].is_closed, true)) carry(ends_[1 - side], std::nullopt);
}

void Link::carry(End& to, std::optional<std::string> frame) {
  Duration leaves = world_.now();
  if (blocked_until_ > leaves)
    leaves = blocked_until_ + world_.between(0s, 2s);  // When it is next sent again.
  if (world_.strikes("messages delayed", 20)) leaves += world_.between(10ms, world_.one_in(2) ? 5s : 1s);
  to.last_arrival = std::max(to.last_arrival, leaves + world_.between(1ms, 3ms));
  world_.after(to.last_arrival - world_.now(), [this, &to, frame = std::move(frame)]() mutable {
    if (is_severed_ || to.is_closed || to.owner.process == nullptr) return;
    to.inbox.push_back(std::move(frame));
    to.owner.process->take_input([&to] { deliver(to); });
  });
}

void Link::deliver(End& end) {
  const std::optional<std::string> frame = std::move(end.inbox.front());
  end.inbox.pop_front();
  if (end.is_closed) return;
  frame ? end.owner.on_frame(*frame) : end.owner.on_close();
}

int Link::count_silence(Side side) {
  const auto other = static_cast<Side>(1 - side);
  const Duration held_until = std::max({blocked_until_, ends_[0].last_arrival, ends_[1].last_arrival});
  const bool is_heard = !is_severed_ && held_until <= world_.now() + 10ms && is_open(other) &&
                        !ends_[other].owner.process->is_paused();
  int& silent = ends_[side].silent_beats;
  return silent = is_heard ? 0 : silent + 1;
}

Link* Network::open(std::size_t machine, std::size_t controller) {
  const Duration& blocked_until = blocked_until_[{machine, controller}];
  return blocked_until > world_.now() ? nullptr : &links_.emplace_back(world_, blocked_until);
}

void Network::part(std::size_t machine, std::size_t controller, Duration length) {
  Duration& blocked_until = blocked_until_[{machine, controller}];
  blocked_until = std::max(blocked_until, world_.now() + length);
}

}  // namespace allot::simulation
