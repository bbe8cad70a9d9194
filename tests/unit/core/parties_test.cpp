// Jobs that were accepted before the site kept accounts.

#include <gtest/gtest.h>

#include "unit/core/scenario.h"

namespace allot::core {
namespace {

constexpr std::string_view kOneNodeSite =
    "DefMemPerCPU=1\nNodeName=n1 CPUs=1\nPartitionName=main Nodes=ALL Default=YES\n";

TEST(Parties, AnyNameWillDoUnlessAssociationsAreEnforced) {
  ModelCluster cluster{std::string(kOneNodeSite)};
  ASSERT_EQ(play(cluster, "sacctmgr add account lab maxsubmitjobs=1"), "");
  ASSERT_EQ(play(cluster, "sacctmgr add user user1000 account=lab"), "");
  for (const char* words : {"account=Elsewhere qos=Odd wckey=any", "", ""})
    ASSERT_EQ(play(cluster, std::string("as 1000 submit ") + words), "");
  const pb::JobPage page = cluster.queue();
  EXPECT_EQ(page.submissions(0).request().account(), "Elsewhere");
  EXPECT_EQ(page.submissions(0).request().qos(), "Odd");
  EXPECT_FALSE(page.submissions(0).has_association_id());
  EXPECT_EQ(page.submissions(1).request().account(), "lab");
  EXPECT_TRUE(page.submissions(1).has_association_id());
}

TEST(Parties, WaitingJobsJoinAssociationsThatAreAddedLater) {
  constexpr int kMoreThanASlice = 250;
  ModelCluster cluster{std::string(kOneNodeSite)};
  for (int job = 0; job < kMoreThanASlice; ++job) ASSERT_EQ(play(cluster, "as 1000 submit"), "");
  cluster.restart("AccountingStorageEnforce=limits\n" + std::string(kOneNodeSite));
  EXPECT_TRUE(play(cluster, "queue").starts_with("1 R n1:1\n2 PD InvalidAccount\n"));

  ASSERT_EQ(play(cluster, "sacctmgr add account lab maxwall=30"), "");
  ASSERT_EQ(play(cluster, "sacctmgr add user user1000 account=lab"), "");
  cluster.restart();
  const pb::JobPage page = cluster.queue();
  ASSERT_EQ(page.jobs_size(), kMoreThanASlice);
  for (const pb::JobRecord& job : page.jobs()) {
    const auto submission = std::ranges::find(page.submissions(), job.submission_key(), &pb::Submission::key);
    const bool waits = job.state() == pb::PENDING;
    EXPECT_EQ(submission->request().account(), waits ? "lab" : "");
    EXPECT_EQ(job.time_limit_minutes(), waits ? 30 : kUnlimited);
  }
  play(cluster, "finish 1");
  EXPECT_TRUE(play(cluster, "queue").starts_with("1 CD\n2 R n1:1\n3 PD Resources\n"));
}

}  // namespace
}  // namespace allot::core
