#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "step.pb.h"
#include "step/binding.h"
#include "step/enclosure.h"
#include "step/process_table.h"
#include "step/setup_report.h"

// Everything that knows how a step's processes are kept together. This process is their subreaper, so they
// are its descendants, whatever sessions they start and however they are orphaned. With an enclosure, they
// are also whatever has been put into that.
namespace allot::step {

// A process to start. It leads a new session, has a clear signal mask and still has allot-step's rights.
struct Child {
  enum class Role {
    script,  // Its process group is killed as it exits.
    task,
    helper,  // Signals for the step spare its session.
    clerk,   // A helper that stays out of the enclosure, so that a step with no memory left cannot stop it.
  };
  Role role = Role::task;
  std::vector<int> descriptors;  // Become 0, 1, 2, 3, ... Those of the first three that are -1 or missing are
                                 // /dev/null.
  const Binding* binding = nullptr;
  SetupReport* report = nullptr;      // Is told of a failure, as the child's standard error always is.
  std::function<Result<int>()> body;  // Gives the exit status.
};

// A process that has been collected. What it used includes the children that it collected itself.
struct Reaped {
  pid_t pid = 0;
  pid_t session = 0;
  bool is_helper = false;
  std::uint32_t exit_code = 0;
  std::uint32_t signal = 0;
  bool dumped_core = false;
  Usage usage;
};

class Containment {
 public:
  // Once for the process, before any step.
  static Result<> prepare();

  // The order must outlast it.
  Containment(const pb::StepOrder& order, std::unique_ptr<Enclosure> enclosure)
      : order_(order), enclosure_(std::move(enclosure)) {}

  Enclosure* enclosure() const { return enclosure_.get(); }  // May be null.

  // Forks into the step's enclosure and the job's private folders.
  Result<pid_t> start(const Child& child);

  // From now on a helper is treated like any other process.
  void stop_sparing(pid_t helper);

  // The step's processes, without its helpers. Parents come first.
  std::vector<Process> processes() const { return processes(Reach::tasks); }

  void signal_child(pid_t pid, int signal) const;  // Does nothing once that has been reaped.
  // Returns whom it reached.
  std::vector<Process> signal_all(int signal) const { return signal_all(signal, Reach::tasks); }

  // Stops every process but those that catch SIGTSTP, which get that. Returns whether any did.
  bool ask_to_pause() const;

  // These two reach helpers as well, since a task epilog is the user's own program.
  void freeze() const;
  void thaw() const;

  // Collects whatever has exited, without waiting.
  std::vector<Reaped> reap();

  // As of the last reap(): no process is left, not even a helper.
  bool empty() const { return empty_; }

 private:
  struct Leader {
    Child::Role role;
    bool is_spared;
  };

  bool encloses(const Child& child) const { return enclosure_ && child.role != Child::Role::clerk; }
  Result<> enter(const Child& child) const;
  enum class Reach { tasks, helpers_too };
  bool is_spared(pid_t leader, Reach reach) const;
  std::vector<Process> processes(Reach reach) const;
  std::vector<Process> signal_all(int signal, Reach reach) const;

  const pb::StepOrder& order_;
  std::unique_ptr<Enclosure> enclosure_;
  std::map<pid_t, Leader> leaders_;  // Those that were started here, until they are reaped.
  bool empty_ = true;
};

// NAME=value for a job's environment, by which sweep() knows its processes.
std::string job_mark(std::string_view step_name, const pb::StepRef& ref);

// Kills what can be found of a step whose allot-step has died: the script or the tasks, the user's processes
// that carry the step's mark, and those that descend from either or share a session with them. Returns how
// many it found.
std::size_t sweep(const pb::Sweep& order);

}  // namespace allot::step
