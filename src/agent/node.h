#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>

#include "agent/step_pool.h"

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
    std::function<void(const pb::StepEnded&)> on_ended;
    std::function<void()> on_controls_missed;  // Registering again makes the controller repeat them.
  };

  // Takes over the spool, and whatever an earlier agent left in it. Handlers run only after this returns.
  static Result<std::unique_ptr<Node>> open(net::EventLoop& loop, NodeSettings settings, Handlers handlers);
  Node(net::EventLoop& loop, NodeSettings settings, step::Spool spool);

  pb::NodeReport report() const;

  // Fails for a launch meant for another node or boot. One that is known already is ignored.
  Result<> launch(pb::Launch launch);
  void control(const pb::Control& control);

 private:
  struct Attempt {
    pb::StepReport report;
    std::string step;  // The allot-step that runs it, sweeps up after it or holds its result, if any does.
    bool being_swept = false;
  };

  Result<> resume_from_spool();
  void assign(Attempt& attempt, const std::string& step);
  Attempt* unassign(const std::string& step);
  void send(const Attempt& attempt, pb::StepOrder order);
  void end(Attempt& attempt, pb::StepResult result);
  void forget(const Attempt& attempt);
  void take_outcome(const std::string& step, const pb::StepOutcome& outcome);
  void take_disconnect(const std::string& step);
  Result<> recover(Attempt& attempt);
  void recover_or_retry(Attempt& attempt);
  void sweep(Attempt& attempt, const pb::Claim& claim);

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
  net::Timer retry_timer_;
};

}  // namespace allot::agent
