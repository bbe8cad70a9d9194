// An agent's part: finds the hierarchies that its policy needs, readies them, and proves that they work.

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/limits.h"
#include "base/text.h"
#include "step/cgroup_branch.h"
#include "step/cgroup_devices.h"
#include "step/cgroup_memory.h"
#include "step/cpu_map.h"
#include "step/enclosure.h"

namespace allot::step::cgroups {
namespace {

// On v2 a cgroup has processes or hands controllers down, never both. So the processes move to this child.
constexpr std::string_view kLeaf = "allot-daemons";
constexpr int kVacateTries = 20;

constexpr std::string_view kAgentUnit = "allot-agent.service";
constexpr std::string_view kJobsUnit = "allot-jobs.service";

constexpr std::string_view kDelegationAdvice =
    "run the agent as root with allot-jobs.service, or in a cgroup that is delegated to it";

struct Need {
  Duty duty;
  std::string_view setting;  // That asks for it.
};

std::vector<Need> needs_of(const pb::CgroupPolicy& policy) {
  if (!policy.is_used()) return {};
  std::vector<Need> needs{{Duty::freezer, "tracking by cgroup"}};
  if (policy.constrain_memory() || policy.constrain_swap()) {
    needs.push_back({Duty::memory, policy.constrain_memory() ? "ConstrainRAMSpace" : "ConstrainSwapSpace"});
  }
  if (policy.constrain_cores()) needs.push_back({Duty::cpuset, "ConstrainCores"});
  if (policy.constrain_devices()) needs.push_back({Duty::devices, "ConstrainDevices"});
  return needs;
}

// Takes the last name off `path`, if it is this one.
bool leave_folder(std::string& path, std::string_view name) {
  if (!path.ends_with(fmt::format("/{}", name))) return false;
  path.resize(path.size() - name.size() - 1);
  return true;
}

struct Hierarchy {
  Placement start;  // Where jobs go.
  bool is_in_jobs_unit = false;
};

Result<std::vector<Hierarchy>> find_hierarchies(const pb::CgroupPolicy& policy) {
  ALLOT_ASSIGN(const std::string mounts, read_file("/proc/self/mountinfo", 64 * limits::kMiB));
  const std::string memberships = read_file("/proc/self/cgroup", limits::kMiB).value_or("");
  std::vector<Hierarchy> found;
  for (Placement& place : find_placements(mounts, memberships)) {
    const auto is_same = [&](const Hierarchy& other) { return other.start.controllers == place.controllers; };
    if (std::ranges::any_of(found, is_same) || access((place.path + "/cgroup.procs").c_str(), F_OK) != 0)
      continue;
    if (!(place.mount_point + "/").starts_with(policy.mount_point())) continue;
    leave_folder(place.path, kLeaf);  // An earlier agent has moved us, or whoever started us.

    std::string unit = place.path;
    const bool has_unit =
        leave_folder(unit, kAgentUnit) && access(unit.append("/").append(kJobsUnit).c_str(), W_OK) == 0;
    if (has_unit) place.path = unit;
    found.push_back({std::move(place), has_unit});
  }
  return found;
}

// A controller that is mounted on v1 is not to be had on v2, so v1 comes first.
Result<Placement> place_for(Duty duty, const std::vector<Hierarchy>& hierarchies,
                            const pb::CgroupPolicy& policy) {
  const Placement* unified = nullptr;
  for (const auto& [place, is_in_jobs_unit] : hierarchies) {
    if (place.version == Version::v2 && policy.version() != 1) unified = &place;
    if (policy.version() != 2 && std::ranges::count(place.controllers, duty_name(duty)) > 0) return place;
  }
  if (unified != nullptr) return *unified;
  return fail("no {}cgroup file system with the {} controller is mounted{}{}",
              policy.has_version() ? fmt::format("v{} ", policy.version()) : "", duty_name(duty),
              policy.has_mount_point() ? " under " : "", policy.mount_point());
}

bool lists(const Cgroup& cgroup, const char* file, Duty duty) {
  const std::string names = cgroup.read(file).value_or("");
  return std::ranges::count(split(names, ' '), duty_name(duty)) > 0;
}

// Whatever else was started in the cgroup moves too, and stays under the same limits as before.
Result<> vacate(const Cgroup& home) {
  ALLOT_ASSIGN(const Cgroup leaf, home.make_child(std::string(kLeaf)));
  for (int tries = 0; tries < kVacateTries; ++tries) {
    const std::vector<pid_t> pids = home.own_processes();
    if (pids.empty()) break;
    for (const pid_t pid : pids) {
      if (auto moved = leaf.write("cgroup.procs", std::to_string(pid)); !moved && errno != ESRCH)
        return moved;
    }
  }
  return {};
}

Result<> hand_down(const Cgroup& home, Duty duty) {
  const std::string request = controllers_to_enable({&duty, 1});
  if (request.empty() || lists(home, "cgroup.subtree_control", duty)) return {};
  if (!lists(home, "cgroup.controllers", duty)) {
    return fail("{}/cgroup.controllers lacks {}: see that the kernel has it on v2, and {}", home.path(),
                duty_name(duty), kDelegationAdvice);
  }
  for (int tries = 1;; ++tries) {
    if (home.has("cgroup.type"))
      ALLOT_TRY(vacate(home));  // The machine's top cgroup has none, and is exempt.
    if (auto enabled = home.write("cgroup.subtree_control", request); enabled || errno != EBUSY)
      return enabled;
    if (tries == kVacateTries) {
      return fail("{} has processes that cannot be moved out of it: {}", home.path(), kDelegationAdvice);
    }
  }
}

// Does to an empty cgroup what a step will, so that a fault shows now and not in someone's job.
Result<> rehearse(const Home& home, const pb::CgroupPolicy& policy) {
  ALLOT_ASSIGN(const auto branch, Branch::make(home, pb::StepRef()));  // No job has the key 0.
  if (home.does(Duty::memory)) {
    if (branch->job().read_number("memory.use_hierarchy") == 0U) {
      return fail("{}/memory.use_hierarchy must be 1", home.path);
    }
    ALLOT_TRY(limit_memory(branch->step(), memory_limits(policy, {}, node_memory(pb::NodeSpec()))));
  }
  if (home.does(Duty::cpuset)) {
    ALLOT_ASSIGN(const affinity::Machine* const machine, affinity::this_machine());
    const std::vector<unsigned> cpus{machine->cpus.front().number};
    ALLOT_TRY(branch->limit_cpus(cpus, cpus));
  }
  if (!home.does(Duty::devices)) return {};
  return deny_devices(branch->step(), std::vector<DeviceNumber>(1));
}

Result<Home> ready_home(Duty duty, const Placement& place, const std::string& tag,
                        const pb::CgroupPolicy& policy) {
  ALLOT_ASSIGN(const Cgroup cgroup, Cgroup::open(place.path, place.version));
  if (access(place.path.c_str(), W_OK) != 0 || access((place.path + "/cgroup.procs").c_str(), W_OK) != 0) {
    return fail("{}: {}", fail_errno("cannot make cgroups in " + place.path).value().message,
                kDelegationAdvice);
  }
  remove_stale_branches(cgroup);
  if (place.version == Version::v2) ALLOT_TRY(hand_down(cgroup, duty));
  Home home{place.version, {duty}, tag, place.path};
  ALLOT_TRY(rehearse(home, policy));
  return home;
}

void add_home(std::vector<Home>& homes, Home home) {
  const auto same = std::ranges::find(homes, home.path, &Home::path);
  if (same == homes.end()) return homes.push_back(std::move(home));
  same->duties.push_back(home.duties.front());
}

// Where allot-step goes, so that systemd can stop and start the agent's unit without it.
Result<Home> ready_lodging(const Placement& unit) {
  Home home{unit.version, {Duty::lodging}, "", unit.path};
  if (unit.version == Version::v1) return home;
  ALLOT_ASSIGN(const Cgroup cgroup, Cgroup::open(unit.path, unit.version));
  ALLOT_ASSIGN(const Cgroup leaf, cgroup.make_child(std::string(kLeaf)));
  home.path = leaf.path();
  return home;
}

// The same for every agent that uses this spool, and unlike that of any other on the machine.
Result<std::string> tag_for(const std::string& spool_path) {
  struct stat spool{};
  if (stat(spool_path.c_str(), &spool) != 0) return fail_errno(spool_path);
  return fmt::format("{}{:x}.{:x}", kTagPrefix, spool.st_dev, spool.st_ino);
}

Result<std::vector<Home>> ready_homes(const pb::CgroupPolicy& policy, const std::string& spool_path,
                                      const OnOmission& on_omission) {
  ALLOT_ASSIGN(const std::vector<Hierarchy> hierarchies, find_hierarchies(policy));
  ALLOT_ASSIGN(const std::string tag, tag_for(spool_path));
  std::vector<Home> homes;
  for (const auto& [duty, setting] : needs_of(policy)) {
    const auto place = place_for(duty, hierarchies, policy);
    auto home = place ? ready_home(duty, *place, tag, policy) : Failed(place.error());
    if (home) {
      add_home(homes, std::move(*home));
      continue;
    }
    const std::string cause = fmt::format("{} is not possible: {}", setting, home.error().message);
    if (duty == Duty::freezer || !policy.is_optional()) return fail("{}", cause);
    if (on_omission) on_omission(cause);
  }
  for (const auto& [place, is_in_jobs_unit] : hierarchies) {
    if (!is_in_jobs_unit) continue;
    ALLOT_ASSIGN(Home lodging, ready_lodging(place));
    homes.push_back(std::move(lodging));
  }
  return homes;
}

}  // namespace
}  // namespace allot::step::cgroups

namespace allot::step {

Result<std::vector<std::string>> prepare_cgroups(const pb::NodePolicy& policy, const std::string& spool_path,
                                                 const OnOmission& on_omission) {
  ALLOT_ASSIGN(const auto homes, cgroups::ready_homes(policy.cgroups(), spool_path, on_omission));
  std::vector<std::string> texts(homes.size());
  std::ranges::transform(homes, texts.begin(), cgroups::format_home);
  return texts;
}

}  // namespace allot::step
