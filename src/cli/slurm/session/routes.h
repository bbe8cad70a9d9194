#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "cli/channel.h"
#include "cli/client.h"
#include "task.pb.h"

namespace allot::cli::session {

// A step, and the right to reach it.
struct Ticket {
  static Result<Ticket> read(const pb::StepTicket& sent);

  std::string label() const;  // 12.0

  std::uint32_t job_id = 0;
  std::uint32_t step = 0;
  pb::SignedGrant sealed;
  pb::Grant grant;  // What `sealed` says.
};

pb::Request grant_query(std::uint32_t job_id, std::uint32_t step, pb::Grant::Right right);

// The client's end of proto/task.proto. It hides broken routes: each slot gets its orders once and in order,
// and yields its events likewise, for as long as the controller counts on that slot. Nothing here blocks.
class Routes {
 public:
  // With `specs`, it starts the tasks. The ticket must outlive it.
  Routes(const Ticket& ticket, std::vector<pb::TaskSpec> specs);

  // To one slot, or to all. It is held until they have it, so the caller bounds what it sends.
  void send(std::optional<std::uint32_t> slot, pb::TaskOrder order);

  // The most input that any slot has been sent and has not yet taken.
  std::uint64_t input_in_flight() const;

  void acknowledge(std::uint32_t slot, std::uint64_t event);

  // Gives up the slots on a node, and finds new routes to the others, whose old ones may have led through it.
  // False if none was open.
  bool lose_node(const std::string& node);

  // Sends what is due. prepare() does too.
  void flush();
  void prepare(Poller& poller);

  // What has come, each with its slot: an event, a usage, or the loss of that one slot for good.
  std::vector<pb::Upward> advance();

  // Every slot is lost, or has sent its last and had it acknowledged.
  bool is_over() const { return open_slots_ == 0; }
  bool is_open(std::uint32_t slot) const { return slots_[slot].is_open; }

 private:
  struct Route {
    Channel channel;
    std::size_t slots = 0;
  };
  struct Slot {
    Route* route = nullptr;
    bool is_open = true;
    bool was_reached = false;
    bool has_finished = false;
    bool owes_acknowledgement = false;
    std::uint64_t received = 0;
    std::uint64_t acknowledged = 0;
    std::uint64_t last_order = 0;
    std::uint64_t input_sent = 0;
    std::uint64_t input_taken = 0;
  };
  struct Order {
    std::uint64_t number;
    std::optional<std::uint32_t> slot;
    std::string frame;
  };

  void open_route(const pb::SignedGrant& grant);
  void repeat_orders(Route& route);
  Result<> read_route(Route& route);
  void take(Route& route, pb::Upward upward);
  void take_event(pb::Upward upward);
  void take_loss(Route& route, const pb::Upward::Loss& loss);
  void drop_route(Route& route, const std::string& cause);
  void cut_off(std::uint32_t index, const std::string& cause);
  void lose(std::uint32_t index, const std::string& cause, const pb::StepResult* result = nullptr);
  void close(Slot& slot);
  void plan_mending();
  void mend(const Result<pb::Reply>& reply);
  void forget_delivered_orders();

  const Ticket& ticket_;
  std::vector<pb::TaskSpec> specs_;
  Client client_;
  std::list<Route> routes_;
  std::vector<Slot> slots_;
  std::size_t open_slots_;
  std::vector<std::uint32_t> to_acknowledge_;
  std::deque<Order> orders_;  // Those that some slot may still lack.
  std::uint64_t orders_sent_ = 0;
  Deadline mend_at_ = kNoDeadline;
  std::chrono::milliseconds pause_{0};
  std::vector<pb::Upward> news_;
};

}  // namespace allot::cli::session
