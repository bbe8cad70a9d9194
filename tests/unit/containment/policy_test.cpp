// What follows from cgroup.conf and from /proc, without making a cgroup.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/limits.h"
#include "step/cgroup_home.h"
#include "step/cgroup_memory.h"

namespace allot::step::cgroups {
namespace {

// In MiB, for a node of 1,000: hard, soft, and with swap.
std::string limits_for(const pb::CgroupPolicy& policy, std::uint64_t share) {
  const MemoryLimits found = memory_limits(policy, {share}, {1000});
  return fmt::format("{} {} {}", found.hard / limits::kMiB, found.soft / limits::kMiB,
                     found.with_swap ? std::to_string(*found.with_swap / limits::kMiB) : "-");
}

TEST(MemoryLimits, FollowThePercentages) {
  pb::CgroupPolicy policy;
  policy.set_constrain_memory(true);
  EXPECT_EQ(limits_for(policy, 200), "200 200 -");
  EXPECT_EQ(limits_for(policy, 10), "30 30 -");
  policy.set_allowed_ram_percent(101.5);
  EXPECT_EQ(limits_for(policy, 200), "203 200 -");
  policy.set_allowed_ram_percent(50);
  EXPECT_EQ(limits_for(policy, 200), "100 100 -");
  policy.set_constrain_swap(true);
  EXPECT_EQ(limits_for(policy, 200), "100 100 100");
  policy.set_allowed_swap_percent(25);
  EXPECT_EQ(limits_for(policy, 200), "100 100 150");
  policy.set_constrain_memory(false);
  EXPECT_EQ(limits_for(policy, 200), "250 200 250");
}

TEST(MemoryLimits, TheNodeBoundsThem) {
  pb::CgroupPolicy policy;
  policy.set_constrain_memory(true);
  policy.set_constrain_swap(true);
  policy.set_allowed_swap_percent(100);
  policy.set_max_ram_percent(80);
  policy.set_max_swap_percent(90);
  EXPECT_EQ(limits_for(policy, 1000), "800 800 900");
  EXPECT_EQ(limits_for(policy, 0), "800 800 900");
  policy.set_max_swap_percent(0);
  EXPECT_EQ(limits_for(policy, 200), "200 200 200");
}

std::vector<std::string> paths(std::string_view mounts, std::string_view memberships) {
  std::vector<std::string> found;
  for (const Placement& place : find_placements(mounts, memberships)) {
    found.push_back((place.version == Version::v1 ? place.controllers.back() : "v2") + " " + place.path);
  }
  return found;
}

TEST(Placements, OnHybridMounts) {
  EXPECT_THAT(paths("36 27 0:32 / /sys/fs/cgroup rw - tmpfs tmpfs rw,mode=755\n"
                    "37 36 0:33 / /sys/fs/cgroup/cpu,cpuset rw shared:9 - cgroup cgroup rw,cpu,cpuset\n"
                    "40 36 0:36 / /mnt/my\\040memory rw - cgroup cgroup rw,memory\n"
                    "46 36 0:42 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n",
                    "5:devices:/\n4:memory:/a/b:c\n3:cpu,cpuset:/\n0::/d\n"),
              testing::ElementsAre("cpuset /sys/fs/cgroup/cpu,cpuset", "memory /mnt/my memory/a/b:c",
                                   "v2 /sys/fs/cgroup/unified/d"));
}

TEST(Placements, InAContainer) {
  constexpr std::string_view kMount = "46 36 0:42 /box /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n";
  EXPECT_THAT(paths(kMount, "0::/box\n"), testing::ElementsAre("v2 /sys/fs/cgroup"));
  EXPECT_THAT(paths(kMount, "0::/box/a\n"), testing::ElementsAre("v2 /sys/fs/cgroup/a"));
  EXPECT_THAT(paths(kMount, "0::/boxes\n"), testing::IsEmpty());
  EXPECT_THAT(paths("46 36 0:42 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n", "0::/../a\n"),
              testing::IsEmpty());
}

}  // namespace
}  // namespace allot::step::cgroups
