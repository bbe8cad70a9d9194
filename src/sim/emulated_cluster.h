#pragma once

#include <functional>
#include <set>
#include <unordered_map>

#include "core/core.h"

namespace allot::sim {

// The controller's own core on a virtual clock, with nodes that only pretend to run scripts. Every node is
// up and as large as declared. A script succeeds after its run time, stands still while suspended, ignores
// signals, and dies at once when terminated.
//
// Nothing is scheduled until the cluster settles, so the events of one instant are all seen together.
class EmulatedCluster {
 public:
  // How long a job's script takes. It is asked at each launch.
  using RunTime = std::function<Duration(JobId)>;

  EmulatedCluster(model::Config config, Time start, RunTime run_time);

  // Any request that is answered at once.
  pb::Reply ask(const core::Caller& caller, const pb::Request& request);

  // Lets the core do all that is due now.
  void settle();

  // Settles every instant before `time`, then reports the scripts that end at `time`.
  void move_to(Time time);

  Time now() const { return now_; }
  Time next_end() const { return ends_.empty() ? kNever : ends_.begin()->first; }

  // What the controller would store. Changes gather until they are taken.
  pb::Commit take_changes() { return core_.take_changes(); }

 private:
  struct Script {
    std::string node;
    pb::StepRef ref;
    Time end = kNever;         // kNever while it is suspended.
    Duration left{};           // Of its run time, when it was launched or suspended.
    std::uint32_t signal = 0;  // That ends it.
  };

  void launch(const pb::Launch& order);
  void obey(const pb::Control& order);
  void resume(JobKey job, Script& script);
  void end_due_scripts();

  core::Core core_;
  Time now_;
  RunTime run_time_;
  std::unordered_map<JobKey, Script> scripts_;
  std::set<std::pair<Time, JobKey>> ends_;
};

// Someone at a login node. The uid 0 is an administrator.
core::Caller emulated_user(Uid uid, std::string name, std::vector<std::string> groups = {});

}  // namespace allot::sim
