#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "step/poller.h"
#include "step/setup_report.h"
#include "step/spool.h"

namespace allot::step {

// What an allot-step looks after, from a launch until its last process is gone: a script, a slot of tasks, or
// a job's place on the node. No call waits.
class Run {
 public:
  virtual ~Run() = default;

  // Any control but SIGNAL may be repeated to no effect.
  virtual void control(const pb::Control& control) = 0;

  // Before each turn of the loop. A child's change of state ends the turn unasked.
  virtual void watch(Poller& poller) = 0;

  // After each turn. Returns the outcome once there is one.
  virtual std::optional<pb::StepOutcome> advance() = 0;

  virtual pb::StepResult measure() = 0;
};

// What allot-step lends to its run. All of it outlasts the run.
struct RunHost {
  const Spool& spool;
  const std::string& step_name;
  std::function<void(const pb::StepOutcome&)> tell_agent;    // One without a result.
  std::function<void(std::span<const pid_t>)> record_tasks;  // In the claim, for a sweep.
  SetupReport& report;                                       // Clear at the start of each run.
};

// These fail only for the node's own faults.
Result<std::unique_ptr<Run>> start_batch_step(pb::StepOrder order, const RunHost& host);
Result<std::unique_ptr<Run>> start_task_step(pb::StepOrder order, const RunHost& host);

// The extern step: a job's prolog, private folders, adopted logins and epilog on one node.
Result<std::unique_ptr<Run>> start_extern_step(pb::StepOrder order, const RunHost& host);

}  // namespace allot::step
