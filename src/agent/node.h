#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/reconcile/attempts.h"
#include "agent/step_pool.h"
#include "agent/upkeep.h"

namespace allot::agent {

struct NodeSettings {
  std::string name;
  std::string spool_dir;
  std::string step_program;
  std::string job_socket;
};

// This machine, as the host of its attempts: the spool, the allot-step processes and the site's policy.
class Node final : private Host {
 public:
  struct Handlers {
    std::function<void(const pb::AgentMessage&)> tell_controller;
    std::function<void()> on_controls_missed;  // Registering again makes the controller repeat them.
  };
  using Watcher = std::function<void(const pb::StepOutcome& news)>;

  // Takes over the spool, and whatever an earlier agent left in it. Handlers run only after this returns.
  static Result<std::unique_ptr<Node>> open(net::EventLoop& loop, const ControllerClock& clock,
                                            NodeSettings settings, Handlers handlers);
  Node(net::EventLoop& loop, const ControllerClock& clock, NodeSettings settings, step::Spool spool,
       Attempts::Identity identity);

  const std::string& name() const { return settings_.name; }
  Attempts& attempts() { return attempts_; }
  pb::NodeReport report();

  void adopt(const pb::Welcome& welcome);

  // For as long as the result is held, `watcher` hears that the attempt is ready, measured or ended.
  std::shared_ptr<Watcher> watch(const pb::StepRef& ref, Watcher watcher);

  // Null if the attempt takes no routes: not yet, or no longer.
  Result<std::unique_ptr<net::Connection>> connect_to_tasks(const pb::StepRef& ref) const;

 private:
  Result<std::vector<pb::StepRef>> claims() override { return spool_.claims(); }
  Result<std::optional<pb::Claim>> read_claim(const pb::StepRef& ref) override {
    return spool_.read_claim(ref);
  }
  Result<> remove_claim(const pb::StepRef& ref) override;
  Result<std::string> acquire_step(Purpose purpose) override;
  Result<bool> attach_step(const std::string& step) override;
  void order_step(const std::string& step, pb::StepOrder order) override;
  void let_go_of_step(const std::string& step, Fate fate) override;
  bool has_policy() const override { return upkeep_.surroundings().has_value(); }
  void tell_controller(const pb::AgentMessage& message) override { handlers_.tell_controller(message); }
  void tell_watchers(const pb::StepRef& ref, const pb::StepOutcome& news) override;
  void write_log(log::Level level, const std::string& text) override;
  void recover_later() override;
  Time wall_time() const override { return wall_clock(); }
  Duration skew() const override { return clock_.skew(); }

  net::EventLoop& loop_;
  const ControllerClock& clock_;
  NodeSettings settings_;
  Handlers handlers_;
  step::Spool spool_;
  Time started_ = wall_clock();
  Attempts attempts_;
  StepPool pool_;
  std::unordered_map<std::string, std::vector<std::weak_ptr<Watcher>>> watchers_;  // By claim name.
  Upkeep upkeep_;
  net::Timer retry_timer_;
};

}  // namespace allot::agent
