#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/fleet.h"
#include "net/uplink.h"

namespace allot::emulator {

// What all links share. The messages are used again and again, so that a job allocates nothing.
struct Commons {
  Fleet& fleet;
  // Hears of a link whose nodes have all been welcomed, with no cause, and of one that is down.
  std::function<void(std::string_view cause)> on_news;
  std::size_t connected = 0;
  Epoch epoch{};  // The highest that any controller has announced.
  pb::AgentMessage registration;
  pb::AgentMessage ended;
  pb::AgentMessage ready;
  pb::Control control;
  std::string frame;
};

// One connection to the controller, which speaks for some of the nodes.
class Link {
 public:
  Link(net::EventLoop& loop, net::Uplink::Dial dial, Commons& commons);

  void add(const Node& node) { nodes_.push_back(&node); }
  void start(Duration longest_pause) { uplink_.start(longest_pause); }

  // These do nothing without a connection: the next registration tells all.
  void register_nodes();
  void tell(const Node& node, const Claim& claim);

 private:
  void send(const pb::AgentMessage& message);
  void take_frame(std::string_view frame);
  bool take_launch(std::string_view bytes);
  bool take_control(std::string_view bytes);
  bool take_other(std::string_view frame);
  void take_welcome(const pb::Welcome& welcome);
  void take_standby(const pb::Standby& standby);
  void set_connected(bool is_connected);

  Commons& commons_;
  net::Uplink uplink_;
  std::vector<const Node*> nodes_;
  std::size_t awaited_welcomes_ = 0;
  bool is_connected_ = false;
  std::optional<Duration> last_run_time_;  // Of the last script on this connection.
};

}  // namespace allot::emulator
