#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "step.pb.h"

namespace allot::step {

// The cgroups of one step on one node, below those of its job.
class Enclosure {
 public:
  // Null if the order's surroundings ask for none. Under systemd it first moves the caller to the jobs' unit.
  static Result<std::unique_ptr<Enclosure>> make(const pb::StepOrder& order);

  virtual ~Enclosure() = default;  // Removes what is empty.

  // Moves a process in: 0 for the caller, which is a child that still has allot-step's descriptors and
  // rights.
  virtual Result<> admit(pid_t pid) const = 0;

  // Like fork(), for a single-threaded caller, and the child must still admit itself. That is then quick: on
  // v2 it is born inside, where a move would wait for every CPU.
  virtual pid_t fork_inside() const = 0;

  virtual bool confines_devices() const = 0;

  virtual std::vector<pid_t> members() const = 0;
  virtual void kill_members() const = 0;

  // Readable when the kernel may have killed a member for want of memory. -1 if memory has no limit.
  virtual int memory_alarm() const = 0;

  // Clears the alarm. Nothing unless a member has ever been killed so. It has no limit if the memory that ran
  // out was neither the step's nor the job's.
  virtual std::optional<pb::MemoryOverrun> overrun() = 0;
};

// For an agent, with each new policy, and before it starts any step under that: the cgroup_homes of its
// Surroundings. An optional policy gets as many of its limits as the machine allows.
// If cgroups are optional, `on_omission` hears of each limit that cannot be enforced.
using OnOmission = std::function<void(const std::string& cause)>;
Result<std::vector<std::string>> prepare_cgroups(const pb::NodePolicy& policy, const std::string& spool_path,
                                                 const OnOmission& on_omission = {});

// Kills what is in the cgroups of a step whose allot-step has died, and removes them. Returns how many it
// found.
std::size_t sweep_enclosure(const pb::StepOrder& order);

}  // namespace allot::step
