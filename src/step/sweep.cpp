// Finding a job's processes once their subreaper is gone. This alone reads all of /proc.

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>
#include <thread>

#include "step/containment.h"
#include "step/process_table.h"
#include "step/spool.h"
#include "step/system.h"

namespace allot::step {
namespace {

constexpr std::chrono::seconds kSweepPatience{10};

class Strays {
 public:
  explicit Strays(const pb::Sweep& order)
      : claim_(order.claim()), mark_(job_mark(claim_.step_name(), order.ref())) {}

  // Stops the job's processes that were not yet known, which keeps their ties to the rest in view.
  bool stop_more() {
    const std::size_t before = found_.size();
    for (const Process& process : all_processes()) {
      if (found_.contains(process.pid) || process.pid == getpid() || !belongs(process)) continue;
      send_signal(process, SIGSTOP);
      found_.emplace(process.pid, process);
      if (process.session != 0) sessions_.insert(process.session);
    }
    return found_.size() > before;
  }

  // Returns whether any was still alive.
  bool kill_all() const {
    bool any = false;
    for (const auto& [pid, process] : found_) {
      const auto now = find_process(pid);
      if (!now || now->identity() != process.identity() || now->dead) continue;
      send_signal(process, SIGKILL);
      any = true;
    }
    return any;
  }

  std::size_t count() const { return found_.size(); }

 private:
  bool belongs(const Process& process) const {
    const bool has_known_pid =
        process.pid == claim_.script_pid() || std::ranges::count(claim_.task_pids(), process.pid) > 0;
    if (has_known_pid && process.started <= claim_.script_started_by()) return true;
    // Anyone can copy a mark, so it must never lead to a process that the job's user could not have killed.
    if (!has_real_uid(process, claim_.uid())) return false;
    if (found_.contains(process.parent) || sessions_.contains(process.session)) return true;
    return has_variable(process, mark_);
  }

  const pb::Claim& claim_;
  std::string mark_;
  std::map<pid_t, Process> found_;
  std::set<pid_t> sessions_;
};

}  // namespace

std::string job_mark(std::string_view step_name, const pb::StepRef& ref) {
  return fmt::format("ALLOT_STEP={}/{}", step_name, claim_name(ref));
}

std::size_t sweep(const pb::Sweep& order) {
  const Clock::time_point give_up = Clock::now() + kSweepPatience;
  Strays strays(order);
  while (strays.stop_more() && Clock::now() < give_up) continue;
  while (strays.kill_all() && Clock::now() < give_up)
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  return strays.count();
}

}  // namespace allot::step
