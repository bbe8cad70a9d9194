#pragma once

#include <optional>

#include "step/containment.h"
#include "step/script.h"
#include "step/system.h"

namespace allot::step {

// One run of a batch script, from its fork until its last process is gone. No call waits.
class BatchStep {
 public:
  BatchStep(pb::Launch launch, SetupReport& report) : launch_(std::move(launch)), report_(report) {}

  const pb::StepRef& ref() const { return launch_.ref(); }

  // Returns the script's pid.
  Result<pid_t> start(const Script& script);

  // Any control but SIGNAL may be repeated to no effect.
  void control(const pb::Control& control);

  // Call when a child has changed state or the deadline has come. Returns the outcome once there is one.
  std::optional<pb::StepOutcome> advance();
  Clock::time_point deadline() const { return deadline_; }

 private:
  // In order: once a job is being ended, it only moves down this list.
  enum class Phase {
    running,
    pausing,  // Processes that catch SIGTSTP have a moment to act on it.
    suspended,
    announcing,  // The notice is being written.
    terminating,
    killing,
  };

  void enter(Phase phase, Clock::time_point deadline = kNoDeadline);
  void signal(int number, pb::JobAction::Target target);
  void suspend();
  void freeze();
  void resume();
  void announce_end(const pb::Control& control);
  void terminate();
  void kill_everything();
  void pass_deadline();

  pb::Launch launch_;
  SetupReport& report_;
  Containment processes_;
  Phase phase_ = Phase::running;
  Clock::time_point deadline_ = kNoDeadline;
  pid_t announcer_ = 0;
  bool skip_kill_wait_ = false;
  std::chrono::milliseconds kill_pause_{5};
};

}  // namespace allot::step
