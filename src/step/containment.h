#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "step.pb.h"

// Everything that knows how a job's processes are kept together. This process is their subreaper, so they
// are exactly its descendants, whatever sessions they start and however they are orphaned.
namespace allot::step {

class Containment {
 public:
  // Once for the process, before any job.
  static Result<> prepare();

  // Forks into the job. The child has a clear signal mask and /dev/null for its only descriptors, and exits
  // with what `body` returns. The first child is the script, and leads a new session.
  Result<pid_t> start(const std::function<int()>& body);

  void signal_script(int signal) const;
  void signal_all(int signal) const;

  // Stops every process but those that catch SIGTSTP, which get that. Returns whether any did.
  bool ask_to_pause() const;
  void freeze() const;

  // Collects whatever has exited, without waiting. `exited` hears each pid.
  void reap(const std::function<void(pid_t)>& exited);

  bool script_has_exited() const { return script_exited_; }
  bool empty() const { return empty_; }

  // The script's status, and what all the reaped processes have used.
  const pb::StepResult& result() const { return result_; }

 private:
  pid_t script_ = 0;
  bool script_exited_ = false;
  bool empty_ = true;
  pb::StepResult result_;
};

// NAME=value for a job's environment, by which sweep() knows its processes.
std::string job_mark(std::string_view step_name, const pb::StepRef& ref);

// Kills what can be found of a job whose step has died: the script, the user's processes that carry the
// job's mark, and those that descend from either or share a session with them. Returns how many it found.
std::size_t sweep(const pb::Sweep& order);

}  // namespace allot::step
