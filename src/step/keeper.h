#pragma once

#include <map>
#include <optional>
#include <vector>

#include "step/containment.h"
#include "step/device_meter.h"
#include "step/meter.h"
#include "step/run.h"
#include "step/unkillable.h"

namespace allot::step {

// How long helpers may outlast the tasks of a step that has been told to end.
inline constexpr std::chrono::seconds kEndingHelperPatience{5};

// Looks after one step's processes over time: suspends them, ends them, measures them, and notices those that
// run out of memory or will not die. No call waits.
class Keeper {
 public:
  // The order and the host must outlast it. The enclosure may be null.
  Keeper(const pb::StepOrder& order, const RunHost& host, std::unique_ptr<Enclosure> enclosure);

  Containment& processes() { return processes_; }
  Meter& meter() { return meter_; }

  // Whether its processes can open only the step's own devices.
  bool confines_devices() const;

  // These may be repeated to no effect. Once the step is being ended, the first two do nothing.
  void suspend();
  void resume();
  void terminate();  // CONT and TERM, and then kill() after the launch's kill wait.
  void kill();       // Goes on until nothing is left but helpers that are still spared.

  // Kills a helper if it is still there after so long. A second limit can only shorten the first.
  void limit_helper(pid_t helper, Clock::duration patience);

  // As in Run. advance() returns what it has reaped.
  void watch(Poller& poller);
  std::vector<Reaped> advance();

  // No process is left, and UnkillableStepProgram is not running.
  bool empty() const { return processes_.empty() && !unkillable_.program_runs(); }
  const std::optional<pb::MemoryOverrun>& overrun() const { return overrun_; }
  const std::string& fault() const { return unkillable_.fault(); }  // The agent has been told.

  // The usage so far, with any overrun. It has no status.
  pb::StepResult measure();

 private:
  // In order: once a step is being ended, it only moves down this list.
  enum class Phase {
    running,
    pausing,  // Processes that catch SIGTSTP have a moment to act on it.
    suspended,
    terminating,
    killing,
  };

  void enter(Phase phase, Clock::time_point deadline = kNoDeadline);
  void pass_deadline();
  void kill_round();
  void check_memory();
  void expire_helpers();
  void sample_later();

  const pb::StepOrder& order_;
  Containment processes_;
  Meter meter_;
  DeviceMeter devices_;
  Unkillable unkillable_;
  Phase phase_ = Phase::running;
  Clock::time_point deadline_ = kNoDeadline;
  Clock::time_point next_sample_ = kNoDeadline;
  std::chrono::milliseconds kill_pause_{};
  std::map<Process::Identity, Clock::time_point> survivors_;  // Of the last round, and since when.
  std::map<pid_t, Clock::time_point> helper_deadlines_;
  std::optional<pb::MemoryOverrun> overrun_;
};

// `12.0` or `12.batch`.
std::string step_label(const pb::Launch& launch);

// What the user is told, in the words that tools look for.
std::string cancel_notice(const pb::Launch& launch, const std::string& cause);
std::string overrun_notice(const pb::Launch& launch, const pb::MemoryOverrun& overrun);

}  // namespace allot::step
