#pragma once

#include <map>
#include <memory>

#include "simulation/agent.h"

namespace allot::simulation {

// A node's hardware, its spool, and stand-ins for its allot-step processes, which outlive the agent.
class Machine {
 public:
  Machine(Cluster& cluster, std::size_t index);

  void start_agent();
  void crash_agent(Duration absence);
  void kill_a_step();  // What it ran carries on until it is swept.
  void power_cycle(Duration absence);
  void scrap();  // It never comes back.
  void set_clock(Duration forward) { clock_offset_ += forward; }

  const std::string& name() const { return name_; }
  std::size_t index() const { return index_; }
  Agent* agent() { return agent_.get(); }
  bool is_scrapped() const { return is_scrapped_; }
  bool is_clean() const;  // Of claims, and of what its agent would report.
  Time wall_time() const { return world_.true_time() + clock_offset_; }

  // For the agent.
  std::vector<pb::StepRef> claims() const;
  std::optional<pb::Claim> read_claim(const pb::StepRef& ref) const;
  void remove_claim(const pb::StepRef& ref);
  std::string spawn_step();
  bool attach_step(const std::string& name);
  void order_step(const std::string& name, pb::StepOrder order);

 private:
  struct Step {
    std::string name;
    bool is_alive = true;
    std::uint64_t listener = 0;  // The generation of the agent that is connected.
    Duration last_order{};       // These two keep each way in order.
    Duration last_outcome{};
    std::optional<pb::StepRef> running;  // While that has processes.
    bool is_ending = false;
    bool is_suspended = false;
    Action on_resume;
  };

  void power_off();

  // In steps.cpp.
  void take_order(Step& step, const pb::StepOrder& order);
  void launch(Step& step, const pb::Launch& launch, std::uint64_t generation);
  void run_script(Step& step);
  void run_prolog(Step& step);
  void control(Step& step, const pb::Control& control);
  void sweep(Step& step, const pb::StepRef& ref);
  void finish(Step& step, pb::StepResult result);
  void stop_processes(Step& step);
  void tell_agent(Step& step, std::optional<pb::StepOutcome> outcome);  // Nothing: the step is gone.

  Cluster& cluster_;
  World& world_;
  std::size_t index_;
  std::string name_;
  Process kernel_;
  Process agent_process_;
  bool is_scrapped_ = false;
  Duration clock_offset_{};
  std::string kernel_boot_id_ = "0";
  int boots_ = 0;
  std::uint64_t generation_ = 0;
  std::map<std::string, std::pair<pb::StepRef, pb::Claim>> claims_;
  std::map<std::string, Step> steps_;  // Of this boot.
  int steps_made_ = 0;
  std::unique_ptr<Agent> agent_;
};

}  // namespace allot::simulation
