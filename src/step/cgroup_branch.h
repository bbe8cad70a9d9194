#pragma once

#include <memory>
#include <span>
#include <string>

#include "grant.pb.h"
#include "step/cgroup_home.h"

namespace allot::step::cgroups {

// A step's cgroup and its job's in one hierarchy: HOME/TAG-job_KEY.ATTEMPT.COMPONENT/step_NAME.
//
// Steps come and go without a lock. Each makes the job's cgroup if it is missing and tries to remove it at
// the end, which the kernel refuses while another step's is below it.
class Branch {
 public:
  static Result<std::unique_ptr<Branch>> make(const Home& home, const pb::StepRef& ref);
  static std::unique_ptr<Branch> find(const Home& home, const pb::StepRef& ref);  // Null if there is none.

  Branch(Home home, Cgroup job, Cgroup step)
      : home_(std::move(home)), job_(std::move(job)), step_(std::move(step)) {}
  ~Branch();  // Removes what is empty.

  bool does(Duty duty) const { return home_.does(duty); }
  const Cgroup& job() const { return job_; }
  const Cgroup& step() const { return step_; }

  // By the kernel's numbers.
  Result<> limit_cpus(std::span<const unsigned> job_cpus, std::span<const unsigned> step_cpus) const;

 private:
  Home home_;
  Cgroup job_;
  Cgroup step_;
};

// What a v2 cgroup's cgroup.subtree_control must be told for those below to do these duties. It may be empty.
std::string controllers_to_enable(std::span<const Duty> duties);

// Removes the empty cgroups that any agent's dead steps have left in this one.
void remove_stale_branches(const Cgroup& home);

}  // namespace allot::step::cgroups
