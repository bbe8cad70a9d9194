#include "step/enclosure.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <thread>

#include "base/old_linux.h"
#include "base/text.h"
#include "step/cgroup_branch.h"
#include "step/cgroup_devices.h"
#include "step/cgroup_memory.h"
#include "step/cpu_map.h"
#include "step/devices.h"
#include "step/system.h"

namespace allot::step::cgroups {
namespace {

constexpr std::chrono::seconds kDeathPatience{10};

using Branches = std::vector<std::unique_ptr<Branch>>;

std::vector<pid_t> members_of(const Branches& branches) {
  const auto tracker =
      std::ranges::find_if(branches, [](const auto& one) { return one->does(Duty::freezer); });
  return tracker == branches.end() ? std::vector<pid_t>{} : (*tracker)->step().processes();
}

void kill_members_of(const Branches& branches) {
  for (const auto& branch : branches) {
    if (branch->does(Duty::freezer)) branch->step().kill();
  }
}

// A site may shield its agent from the kernel's killer. A job that inherited that would hang at its limit.
void drop_oom_shield() {
  const Fd score(::open("/proc/self/oom_score_adj", O_RDWR | O_CLOEXEC));
  char sign = 0;
  if (score && pread(score.get(), &sign, 1, 0) == 1 && sign == '-') std::ignore = write_all(score.get(), "0");
}

class CgroupEnclosure final : public Enclosure {
 public:
  Result<> add(const Home& home, const pb::StepOrder& order) {
    const pb::Launch& launch = order.launch();
    const pb::Surroundings& surroundings = order.surroundings();
    const pb::NodeShare& share = launch.has_step_share() ? launch.step_share() : launch.job_share();
    ALLOT_ASSIGN(auto made, Branch::make(home, launch.ref()));
    const Branch& branch = *branches_.emplace_back(std::move(made));
    if (home.does(Duty::memory)) ALLOT_TRY(confine_memory(branch, surroundings, launch.job_share(), share));
    if (home.does(Duty::cpuset)) {
      ALLOT_ASSIGN(const affinity::Machine* const machine, affinity::this_machine());
      const affinity::CpuMap map(surroundings.node(), *machine);
      ALLOT_TRY(
          branch.limit_cpus(map.kernel_cpus(map.job_cpus(launch)), map.kernel_cpus(map.step_cpus(launch))));
    }
    if (!home.does(Duty::devices)) return {};
    // The job's cgroup needs no rules, as every process is in a step's, which has no more than the job.
    return deny_devices(branch.step(), device_numbers(forbidden_devices(surroundings, share)));
  }

  bool is_empty() const { return branches_.empty(); }

  Result<> admit(pid_t pid) const override {
    for (const auto& branch : branches_) {
      const bool is_v1 = branch->step().version() == Version::v1;
      if (pid == 0 && !is_v1 && born_inside_ == getpid()) continue;
      // A new child has one thread, and a thread that moves itself need not wait for every CPU.
      ALLOT_TRY(branch->step().write(pid == 0 && is_v1 ? "tasks" : "cgroup.procs", std::to_string(pid)));
    }
    if (pid == 0 && memory_) drop_oom_shield();
    return {};
  }

  pid_t fork_inside() const override {
    for (const auto& branch : branches_) {
      // Some kernels kill whatever is born into a cgroup that has been killed before.
      if (branch->step().version() == Version::v1 || has_been_killed_) continue;
      const pid_t pid = fork_into_cgroup(branch->step().fd());
      if (pid == 0) born_inside_ = getpid();
      if (pid >= 0) return pid;
    }
    return fork_lightly();
  }

  bool confines_devices() const override {
    return std::ranges::any_of(branches_, [](const auto& branch) { return branch->does(Duty::devices); });
  }

  std::vector<pid_t> members() const override { return members_of(branches_); }
  void kill_members() const override {
    has_been_killed_ = true;
    kill_members_of(branches_);
  }

  int memory_alarm() const override { return memory_ ? memory_->alarm() : -1; }
  std::optional<pb::MemoryOverrun> overrun() override { return memory_ ? memory_->overrun() : std::nullopt; }

 private:
  Result<> confine_memory(const Branch& branch, const pb::Surroundings& surroundings,
                          const pb::NodeShare& job, const pb::NodeShare& step) {
    const auto limits_for = [&](const pb::NodeShare& share) {
      return memory_limits(surroundings.policy().cgroups(), {share.memory_mib()},
                           node_memory(surroundings.node()));
    };
    // A job keeps the limit that it started with, whatever the policy has become.
    if (!has_memory_limit(branch.job())) ALLOT_TRY(limit_memory(branch.job(), limits_for(job)));
    ALLOT_TRY(limit_memory(branch.step(), limits_for(step.memory_mib() > 0 ? step : job)));
    ALLOT_ASSIGN(memory_, MemoryWatch::start(branch.job(), branch.step()));
    return {};
  }

  Branches branches_;
  std::optional<MemoryWatch> memory_;
  mutable bool has_been_killed_ = false;
  mutable pid_t born_inside_ = 0;  // Set in a child's copy of this object.
};

// Once for the process, since a move is slow.
Result<> lodge_in(const Home& home) {
  static std::set<std::string> lodgings;
  if (lodgings.contains(home.path)) return {};
  ALLOT_ASSIGN(const Cgroup cgroup, Cgroup::open(home.path, home.version));
  ALLOT_TRY(cgroup.write("cgroup.procs", "0"));
  lodgings.insert(home.path);
  return {};
}

}  // namespace
}  // namespace allot::step::cgroups

namespace allot::step {

Result<std::unique_ptr<Enclosure>> Enclosure::make(const pb::StepOrder& order) {
  auto enclosure = std::make_unique<cgroups::CgroupEnclosure>();
  for (const std::string& text : order.surroundings().cgroup_homes()) {
    ALLOT_ASSIGN(const cgroups::Home home, cgroups::parse_home(text));
    ALLOT_TRY(home.does(cgroups::Duty::lodging) ? cgroups::lodge_in(home) : enclosure->add(home, order));
  }
  if (enclosure->is_empty()) return nullptr;
  return enclosure;
}

std::size_t sweep_enclosure(const pb::StepOrder& order) {
  cgroups::Branches branches;
  for (const std::string& text : order.surroundings().cgroup_homes()) {
    const auto home = cgroups::parse_home(text);
    if (!home || home->does(cgroups::Duty::lodging)) continue;
    if (auto branch = cgroups::Branch::find(*home, order.sweep().ref()))
      branches.push_back(std::move(branch));
  }
  const std::size_t found = cgroups::members_of(branches).size();
  const Clock::time_point give_up = Clock::now() + cgroups::kDeathPatience;
  while (!cgroups::members_of(branches).empty() && Clock::now() < give_up) {
    cgroups::kill_members_of(branches);
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  return found;
}

}  // namespace allot::step
