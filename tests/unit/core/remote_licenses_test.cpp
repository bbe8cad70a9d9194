#include <random>

#include <gtest/gtest.h>

#include "unit/core/license_words.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

constexpr std::string_view kLicensedSite =
    "ClusterName=lab\nSelectTypeParameters=CR_Core\nNodeName=n1 CPUs=64\nPartitionName=main Nodes=ALL "
    "Default=YES\n"
    "# allot.conf\nLicenseServer=flex Command=/lmstat\n";

// Each job wants one licence, so the formulas say exactly how many run.
TEST(RemoteLicenses, RunAsManyJobsAsTheFormulasAllow) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::int64_t bound) { return static_cast<std::int64_t>(random() % bound); };
    ModelCluster cluster{std::string(kLicensedSite)};
    ASSERT_EQ(play(cluster, "sacctmgr add resource a server=flex count=20 cluster=lab allowed=50"), "");
    std::int64_t count = 20, allowed = 50, consumed = 0, deficit = 0, used = 0, waiting = 0;
    for (int step = 0; step < 100; ++step) {
      const std::int64_t choice = below(8);
      const auto before = std::pair(count, allowed);
      if (choice == 0) {
        play(cluster, fmt::format("report flex a={}", consumed = below(30)));
      } else if (choice == 1) {
        count = 10 + below(20);
        allowed = 10 + below(91);
        ASSERT_EQ(
            play(cluster, fmt::format("sacctmgr modify resource a set count={} allowed={}", count, allowed)),
            "");
      } else if (choice == 2) {
        cluster.restart();
      } else if (choice < 5 && used > 0) {
        cluster.finish(cluster.running_scripts().at(below(used--)), 0);
      } else {
        ASSERT_EQ(play(cluster, "submit licenses=a@flex"), "");
        ++waiting;
      }
      const std::int64_t total = count * allowed / 100;
      if (choice == 0 || before != std::pair(count, allowed))
        deficit = std::max<std::int64_t>(0, consumed - (count - total) - used);
      for (; waiting > 0 && 1 + used + deficit <= total; --waiting) ++used;
      const pb::ClusterView::License license = license_named(cluster, "a@flex");
      ASSERT_EQ(fmt::format("{} {} {}", license.total(), license.used(), license.remote().deficit()),
                fmt::format("{} {} {}", total, used, deficit))
          << "seed " << seed << ", step " << step;
    }
  }
}

TEST(RemoteLicenses, FollowTheClusterToANewName) {
  ModelCluster cluster{std::string(kLicensedSite)};
  ASSERT_EQ(play(cluster, "sacctmgr add resource a count=20 cluster=lab allowed=50"), "");
  cluster.restart("ClusterName=works" + std::string(kLicensedSite.substr(kLicensedSite.find('\n'))));
  EXPECT_EQ(play(cluster, "licenses"), "a@slurmdb total=10 used=0 consumed=0 deficit=0\n");
}

TEST(RemoteLicenses, GiveWayToALocalOneOfTheSameName) {
  ModelCluster cluster("Licenses=a@flex:3\n" + std::string(kLicensedSite));
  ASSERT_EQ(play(cluster, "sacctmgr add resource a server=flex count=20 cluster=lab allowed=50"), "");
  play(cluster, "report flex a=20");
  EXPECT_EQ(play(cluster, "licenses"), "a@flex total=3 used=0\n");
}

}  // namespace
}  // namespace allot::core
