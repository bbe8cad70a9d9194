#pragma once

#include <map>
#include <span>
#include <vector>

#include "step/containment.h"

namespace allot::step {

// What a step's tasks have used. A process counts for the task that it descends from or shares a session
// with. The kernel gives exact totals as each is reaped. Only the memory of several at once has to be
// sampled.
class Meter {
 public:
  void add_task(pid_t pid, std::uint32_t rank);
  void add(const Reaped& reaped);

  // `processes` are the step's, parents first.
  void sample(std::span<const Process> processes);

  // With what the live `processes` have used so far.
  pb::StepResult report(std::span<const Process> processes);

 private:
  struct Account {
    std::uint32_t rank = 0;
    pid_t pid = 0;  // While it runs.
    Usage used;     // By its reaped processes. The memory is the peak.
  };

  // A place in accounts_, or its size for a process that belongs to no task.
  std::size_t account_of(pid_t session) const;
  std::vector<Usage> add_up(std::span<const Process> processes, bool with_traffic);

  std::vector<Account> accounts_;
  std::map<pid_t, std::size_t> by_session_;
  Usage unclaimed_;
};

}  // namespace allot::step
