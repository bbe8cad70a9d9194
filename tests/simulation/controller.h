#pragma once

#include <map>
#include <memory>

#include "core/order_gate.h"
#include "simulation/network.h"

namespace allot::simulation {

struct Cluster;

// The real core, in a stand-in for allot-controller that keeps the same contract. It leads under a lease,
// releases effects and replies only after their commit, and drops the core when a commit fails.
class Controller {
 public:
  Controller(Cluster& cluster, std::size_t index);

  void start();
  void crash(Duration absence);
  void pause(Duration length);
  void cut_off_from_store(Duration length);
  void set_clock(Duration forward);
  void take_over();
  void resync_all();  // As after a reconfiguration.

  // Runs once, between the next commit that launches or fences and its effects. It is told the node.
  using Trap = std::function<void(const std::string& node)>;
  void set_trap(Trap trap) { trap_ = std::move(trap); }

  const std::string& name() const { return name_; }
  bool is_running() const { return is_running_; }
  Time wall_time() const;

  // Calls back unless it dies first, or the agent gives up.
  void accept(Link& link, std::size_t machine, Action accepted);

 private:
  struct Peer {
    Link* link = nullptr;
    std::string node;
    bool has_spoken = false;
    bool is_welcomed = false;
  };
  struct Held {
    std::vector<core::Effect> effects;
    std::vector<Action> replies;
  };
  // What is dropped with the core.
  struct Term {
    explicit Term(const core::Site& site) : core(site) {}

    core::Core core;
    Epoch epoch{};
    std::uint64_t last_commit = 0;
    Duration clock_offset{};  // That the core knows of.
    std::optional<Held> committing;
    std::vector<Action> next_replies;
    bool is_turn_posted = false;
    Time timer_due = kNever;
    std::map<std::string, Link*> node_links;
    core::OrderGate gate;
  };

  void tick();
  void lead();
  void step_down(std::string_view cause);
  void later_in_term(Duration delay, Action action);
  Time now();
  void nudge();
  void turn();
  void commit();
  void finish_commit(const Result<>& stored);
  void release(const Held& held);
  void perform(const core::Effect& effect);
  void run_hook(const core::HookRef& hook);
  void run_fence(const core::RunFence& fence);

  // In controller_links.cpp.
  void take_frame(Link& link, const std::string& frame);
  void take_registration(Peer& peer, const pb::Register& registration);
  void take_request(Link& link, const pb::Relay& relay);
  void order(const std::string& node, const pb::ControllerMessage& message);
  void send_resync(const Peer& peer);
  void send_standby(Peer& peer);
  void drop(Link& link, Duration silence);
  Peer& peer_on(const Link& link);

  Cluster& cluster_;
  World& world_;
  std::size_t index_;
  std::string name_;
  Process process_;
  bool is_running_ = false;
  Duration clock_offset_{};
  Duration cut_off_until_{};
  Trap trap_;
  std::unique_ptr<Term> term_;
  std::vector<Peer> peers_;
};

}  // namespace allot::simulation
