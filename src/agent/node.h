#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/retired.h"
#include "agent/step_pool.h"
#include "agent/upkeep.h"

namespace allot::agent {

struct NodeSettings {
  std::string name;
  std::string spool_dir;
  std::string step_program;
  std::string job_socket;
};

// The attempts on this node, from their launch until the controller says to forget them.
class Node {
 public:
  struct Handlers {
    std::function<void(const pb::AgentMessage&)> tell_controller;
    std::function<void()> on_controls_missed;  // Registering again makes the controller repeat them.
  };
  using Watcher = std::function<void(const pb::StepOutcome& news)>;

  // Takes over the spool, and whatever an earlier agent left in it. Handlers run only after this returns.
  static Result<std::unique_ptr<Node>> open(net::EventLoop& loop, const ControllerClock& clock,
                                            NodeSettings settings, Handlers handlers);
  Node(net::EventLoop& loop, const ControllerClock& clock, NodeSettings settings, step::Spool spool);

  const std::string& name() const { return settings_.name; }
  const std::string& boot_id() const { return boot_id_; }
  step::Generation generation() const { return generation_; }
  pb::NodeReport report() const;

  void adopt(const pb::Welcome& welcome);

  // Fails for a launch meant for another node or boot.
  Result<> launch(pb::Launch launch);
  void start(pb::StepOrder order);  // An attempt that is known already is ignored.
  void control(const pb::Control& control);

  // These two also remember a slot that was forgotten while a grant for it may be in force.
  bool knows(const pb::StepRef& ref) const;
  const pb::StepResult* result_of(const pb::StepRef& ref) const;  // Null unless it has ended.

  // For as long as the result is held, `watcher` hears that the attempt is ready, measured or ended.
  std::shared_ptr<Watcher> watch(const pb::StepRef& ref, Watcher watcher);
  void measure(const pb::StepRef& ref);

  // Null if the attempt takes no routes: not yet, or no longer.
  Result<std::unique_ptr<net::Connection>> connect_to_tasks(const pb::StepRef& ref) const;

 private:
  struct Attempt {
    pb::StepReport report;
    std::string step;  // The allot-step that runs it, sweeps up after it or holds its result, if any does.
    bool is_ready = false;
    bool being_swept = false;
    std::vector<std::weak_ptr<Watcher>> watchers;
  };

  void assign(Attempt& attempt, const std::string& step);
  Attempt* unassign(const std::string& step);
  void send(const Attempt& attempt, pb::StepOrder order);
  void end(Attempt& attempt, pb::StepResult result);
  void end_as_lost(Attempt& attempt);
  void forget(const Attempt& attempt);
  void take_outcome(const std::string& step, const pb::StepOutcome& outcome);
  void take_news(Attempt& attempt, const pb::StepOutcome& news);
  void become_ready(Attempt& attempt);
  static void tell_watchers(const Attempt& attempt, const pb::StepOutcome& news);
  pb::StepReport report_on(const Attempt& attempt) const;
  bool has_jobs() const;

  // In node_recovery.cpp.
  Result<> resume_from_spool();
  void take_disconnect(const std::string& step);
  Result<> recover(Attempt& attempt);
  void recover_or_retry(Attempt& attempt);
  void recover_unattended();
  void sweep(Attempt& attempt, const pb::Claim& claim);

  net::EventLoop& loop_;
  const ControllerClock& clock_;
  NodeSettings settings_;
  Handlers handlers_;
  step::Spool spool_;
  step::Generation generation_{};
  std::string kernel_boot_id_;
  std::string boot_id_;
  Time started_ = wall_clock();
  StepPool pool_;
  std::unordered_map<std::string, Attempt> attempts_;  // By claim name.
  std::unordered_map<std::string, Attempt*> by_step_;
  Retired retired_;
  Upkeep upkeep_;
  net::Timer retry_timer_;
};

}  // namespace allot::agent
