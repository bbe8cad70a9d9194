#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "step/cgroup.h"

// Where a node's cgroups go.
namespace allot::step::cgroups {

// What a hierarchy is used for. On v1 each of the first four needs the controller that it is named for.
enum class Duty {
  freezer,  // Knowing a step's processes, and killing them.
  memory,
  cpuset,
  devices,
  lodging,  // Holding allot-step itself.
};

std::string_view duty_name(Duty duty);

// The cgroup of one hierarchy in which an agent's jobs get theirs. Several agents may share it, so each
// starts its names with its own tag. That saves a level, and leaves nothing behind when no job runs.
struct Home {
  Version version = Version::v2;
  std::vector<Duty> duties;
  std::string tag;
  std::string path;

  bool does(Duty duty) const;
  bool operator==(const Home&) const = default;
};

inline constexpr std::string_view kTagPrefix = "allot-";

// As in Surroundings.cgroup_homes: `v1:memory,cpuset:TAG:PATH`.
std::string format_home(const Home& home);
Result<Home> parse_home(std::string_view text);

// Where a process's cgroup in one hierarchy is to be seen.
struct Placement {
  Version version = Version::v2;
  std::vector<std::string> controllers;  // None on v2.
  std::string mount_point;
  std::string path;  // At or below the mount point.
};

// From the texts of /proc/PID/mountinfo and /proc/PID/cgroup. A hierarchy comes once for each mount that
// shows the process's cgroup.
std::vector<Placement> find_placements(std::string_view mounts, std::string_view memberships);

}  // namespace allot::step::cgroups
