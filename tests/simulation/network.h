#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>

#include "simulation/world.h"

namespace allot::simulation {

// A connection between an agent and a controller. Like TLS, it never reorders: a message can overtake another
// only on another link, and one is lost only with all that follow it. It may stall, and may repeat a message.
class Link {
 public:
  enum Side { kAgent, kController };
  struct Owner {
    Process* process = nullptr;
    std::function<void(const std::string& frame)> on_frame;
    Action on_close;
  };

  // `blocked_until` is the route's, and may change.
  Link(World& world, const Duration& blocked_until) : world_(world), blocked_until_(blocked_until) {}

  void attach(Side side, Owner owner) { ends_[side].owner = std::move(owner); }
  bool is_open(Side side) const { return ends_[side].owner.process != nullptr && !ends_[side].is_closed; }

  void send(Side from, std::string frame);
  void close(Side side);                // The other end hears of it after all that was sent.
  void sever() { is_severed_ = true; }  // Nothing more arrives, and neither end is told.

  // Stands for heartbeats. Call it once a second: it tells for how many in a row nothing has been heard.
  int count_silence(Side side);

 private:
  struct End {
    Owner owner;
    bool is_closed = false;
    std::deque<std::optional<std::string>> inbox;  // Nothing stands for the close.
    Duration last_arrival{};
    int silent_beats = 0;
  };

  void carry(End& to, std::optional<std::string> frame);
  static void deliver(End& end);

  World& world_;
  const Duration& blocked_until_;
  std::array<End, 2> ends_;
  bool is_severed_ = false;
};

class Network {
 public:
  explicit Network(World& world) : world_(world) {}

  Link* open(std::size_t machine, std::size_t controller);  // Null while the two are parted.
  void part(std::size_t machine, std::size_t controller, Duration length);

 private:
  World& world_;
  std::map<std::pair<std::size_t, std::size_t>, Duration> blocked_until_;
  std::deque<Link> links_;
};

}  // namespace allot::simulation
