#pragma once

#include <deque>
#include <span>
#include <string>

#include "emulator/link.h"

namespace allot::emulator {

// Agents for many nodes, which start no process. See docs/emulation.md.
class Emulator {
 public:
  Emulator(net::EventLoop& loop, const std::string& boot_id);

  // Spreads the nodes over that many connections, or over one each if they are fewer.
  void start(std::span<const pb::NodeSpec> nodes, std::size_t connections, const net::Uplink::Dial& dial);

  // Adds the nodes that are new, and registers those that have changed. None is taken away.
  void reconfigure(std::span<const pb::NodeSpec> nodes);

  std::string report() const;  // JSON

 private:
  Node& add(const pb::NodeSpec& spec, std::size_t link);
  void take_news(std::string_view cause);

  net::EventLoop& loop_;
  Fleet fleet_;
  Commons commons_;
  std::deque<Link> links_;
  std::set<std::string, std::less<>> causes_;  // Those logged since all were last connected.
};

}  // namespace allot::emulator
