#pragma once

#include "agent/reconcile/allegiance.h"
#include "agent/reconcile/attempts.h"
#include "simulation/network.h"

namespace allot::simulation {

struct Cluster;
class Machine;

// One life of an agent. The real Attempts and Allegiance decide everything, and this carries their messages.
class Agent final : private agent::Host {
 public:
  Agent(Cluster& cluster, Machine& machine, Process& process, agent::Attempts::Identity identity);

  Result<> start();
  void hang_up(bool is_heard);
  void relay(const pb::Relay& request);  // To the leader, if it knows of one.

  agent::Attempts& attempts() { return attempts_; }
  bool lists_nothing() { return attempts_.report().steps().empty(); }

 private:
  struct Uplink {
    Link* link = nullptr;
    bool is_addressed = false;  // It has been sent a Register, and has not said since that it stands by.
  };

  void tick();
  void dial(std::size_t controller);
  void drop(std::size_t controller);
  void leave(std::size_t controller);
  bool is_addressed(std::size_t controller) const;
  void register_with(std::size_t controller);
  void take_frame(std::size_t controller, const std::string& frame);
  bool follow(std::size_t controller, Epoch epoch);
  void take_order(pb::ControllerMessage& message);
  void read_clock(std::size_t controller);

  Result<std::vector<pb::StepRef>> claims() override;
  Result<std::optional<pb::Claim>> read_claim(const pb::StepRef& ref) override;
  Result<> remove_claim(const pb::StepRef& ref) override;
  Result<std::string> acquire_step(Purpose purpose) override;
  Result<bool> attach_step(const std::string& step) override;
  void order_step(const std::string& step, pb::StepOrder order) override;
  void let_go_of_step(const std::string& /*step*/, Fate /*fate*/) override {
  }  // Each runs one thing and exits.
  bool has_policy() const override { return has_policy_; }
  void tell_controller(const pb::AgentMessage& message) override;
  void tell_watchers(const pb::StepRef& /*ref*/, const pb::StepOutcome& /*news*/) override {}  // No srun.
  void write_log(log::Level level, const std::string& text) override;
  void recover_later() override;
  Time wall_time() const override;
  Duration skew() const override;

  Cluster& cluster_;
  World& world_;
  Machine& machine_;
  Process& process_;
  agent::Attempts attempts_;
  agent::Allegiance allegiance_;
  std::vector<Uplink> uplinks_;
  std::optional<std::size_t> welcomed_by_;
  bool has_policy_ = false;
  std::optional<Duration> controllers_offset_;  // Of its clock, when it was last read.
};

}  // namespace allot::simulation
