#include "step/cgroup_branch.h"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "base/text.h"
#include "model/step.h"

namespace allot::step::cgroups {
namespace {

constexpr std::string_view kJobInfix = "-job_";

// A try is lost only to another step that ends, or an agent that tidies, in the same instant.
constexpr int kBranchTries = 500;
// An agent that tidies may lose its CPU while it has the lock, and would then remove the cgroup under us.
constexpr std::chrono::milliseconds kLockPause{2};

std::string job_cgroup_name(const Home& home, const pb::StepRef& ref) {
  return fmt::format("{}{}{}.{}.{}", home.tag, kJobInfix, ref.job_key(), ref.attempt(), ref.component());
}

std::string step_cgroup_name(const pb::StepRef& ref) {
  return "step_" + model::step_name(ref.has_step() ? ref.step() : model::kBatchStep);
}

// A live step holds a shared lock on its cgroup, which may well be empty. Any user can take such a lock, so
// nothing waits long for one. The last holder may have removed the cgroup, whose name may now be another's.
bool try_lock(const Cgroup& cgroup, int kind) {
  return flock(cgroup.fd(), kind | LOCK_NB) == 0 && cgroup.has("cgroup.procs");
}

std::string cpu_list(std::span<const unsigned> cpus) {
  std::string text;
  for (std::size_t at = 0; at < cpus.size(); ++at) {
    const std::size_t first = at;
    while (at + 1 < cpus.size() && cpus[at + 1] == cpus[at] + 1) ++at;
    text += fmt::format("{}{}-{}", text.empty() ? "" : ",", cpus[first], cpus[at]);
  }
  return text;
}

}  // namespace

Result<std::unique_ptr<Branch>> Branch::make(const Home& home, const pb::StepRef& ref) {
  ALLOT_ASSIGN(const Cgroup parent, Cgroup::open(home.path, home.version));
  for (int tries = 1;; ++tries) {
    auto job = parent.make_child(job_cgroup_name(home, ref));
    auto step = job ? job->make_child(step_cgroup_name(ref)) : Failed(job.error());
    if (!step) {
      if ((errno == ENOENT || errno == ENODEV) && tries < kBranchTries) continue;
      if (job) rmdir(job->path().c_str());
      return Failed(step.error());
    }
    if (!try_lock(*step, LOCK_SH) && tries < kBranchTries) {
      std::this_thread::sleep_for(kLockPause);
      continue;
    }

    auto branch = std::make_unique<Branch>(home, std::move(*job), std::move(*step));
    const std::string controllers = home.version == Version::v2 ? controllers_to_enable(home.duties) : "";
    if (controllers.empty() || branch->job_.write("cgroup.subtree_control", controllers)) return branch;
    // systemd takes controllers back from a cgroup that it has not delegated, such as a login's.
    ALLOT_TRY(parent.write("cgroup.subtree_control", controllers));
    ALLOT_TRY(branch->job_.write("cgroup.subtree_control", controllers));
    return branch;
  }
}

std::unique_ptr<Branch> Branch::find(const Home& home, const pb::StepRef& ref) {
  auto job = Cgroup::open(fmt::format("{}/{}", home.path, job_cgroup_name(home, ref)), home.version);
  if (!job) return nullptr;
  auto step = Cgroup::open(fmt::format("{}/{}", job->path(), step_cgroup_name(ref)), home.version);
  if (step) return std::make_unique<Branch>(home, std::move(*job), std::move(*step));
  rmdir(job->path().c_str());  // The step may have died between making the one and the other.
  return nullptr;
}

Branch::~Branch() {
  step_.remove();
  rmdir(job_.path().c_str());
}

Result<> Branch::limit_cpus(std::span<const unsigned> job_cpus, std::span<const unsigned> step_cpus) const {
  if (home_.version == Version::v1) {
    // There a new cpuset has no memory nodes, and takes no process until it has.
    ALLOT_ASSIGN(const Cgroup parent, Cgroup::open(home_.path, Version::v1));
    ALLOT_ASSIGN(const std::string nodes,
                 parent.read(parent.has("cpuset.effective_mems") ? "cpuset.effective_mems" : "cpuset.mems"));
    ALLOT_TRY(job_.write("cpuset.mems", nodes));
    ALLOT_TRY(step_.write("cpuset.mems", nodes));
  }
  // A job may resume on other CPUs than it had, while its older steps stay on those.
  ALLOT_ASSIGN(const std::string earlier, job_.read("cpuset.cpus"));
  ALLOT_TRY(job_.write("cpuset.cpus", earlier + (earlier.empty() ? "" : ",") + cpu_list(job_cpus)));
  return step_.write("cpuset.cpus", cpu_list(step_cpus));
}

std::string controllers_to_enable(std::span<const Duty> duties) {
  std::vector<std::string> words;
  for (const Duty duty : duties) {
    if (duty == Duty::memory || duty == Duty::cpuset) words.push_back(fmt::format("+{}", duty_name(duty)));
  }
  return join(words, " ");
}

void remove_stale_branches(const Cgroup& home) {
  for (const Cgroup& job : home.children()) {
    const std::string_view name = std::string_view(job.path()).substr(home.path().size() + 1);
    if (!name.starts_with(kTagPrefix) || name.find(kJobInfix) == std::string_view::npos) continue;
    for (const Cgroup& step : job.children()) {
      if (step.processes().empty() && try_lock(step, LOCK_EX)) step.remove();
    }
    rmdir(job.path().c_str());
  }
}

}  // namespace allot::step::cgroups
