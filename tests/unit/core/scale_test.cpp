// What only shows with many jobs: work in slices, and records in bundles.

#include <gtest/gtest.h>

#include "base/limits.h"
#include "core/packed.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

constexpr std::string_view kRoomySite =
    "DefMemPerCPU=1\nMinJobAge=0\nMaxArraySize=5000\nNodeName=n[1-4] CPUs=100 RealMemory=1000\n"
    "PartitionName=main Nodes=ALL Default=YES\n";

std::map<pb::JobState, int> count_by_state(ModelCluster& cluster) {
  std::map<pb::JobState, int> counts;
  const pb::JobPage page = cluster.queue();
  for (const pb::JobRecord& job : page.jobs()) ++counts[job.state()];
  return counts;
}

pb::Request keyed_submission(int number) {
  pb::Request request;
  request.set_key(fmt::format("key {}", number));
  request.mutable_submit()->set_script("#!/bin/sh\n");
  pb::JobRequest& job = *request.mutable_submit()->mutable_request();
  job.set_hold(true);
  job.mutable_invocation()->set_work_dir("/");
  return request;
}

TEST(LongCancel, EndsAllOfOneUsersJobsAndStartsNoneOfThem) {
  ModelCluster cluster{std::string(kRoomySite)};
  for (int job = 0; job < 700; ++job) ASSERT_EQ(play(cluster, "as 1000 submit"), "");
  ASSERT_EQ(play(cluster, "as 1001 submit"), "");

  pb::Request request;
  request.mutable_job_action()->set_verb(pb::JobAction::CANCEL);
  request.mutable_job_action()->mutable_filter()->add_uids(1000);
  request.set_key("cancel");
  cluster.ask(request, Uid{1000});

  EXPECT_EQ(count_by_state(cluster), (std::map<pb::JobState, int>{{pb::RUNNING, 1}, {pb::CANCELLED, 700}}));
  const pb::JobPage page = cluster.queue();
  EXPECT_EQ(std::ranges::count_if(page.jobs(), &pb::JobRecord::has_start_ms), 401);
  cluster.restart();
  EXPECT_EQ(cluster.ask(request, Uid{1000}).outcomes().changed(), 700);
}

TEST(LongCancel, IsFinishedByARetryAfterACrash) {
  ModelCluster cluster{std::string(kRoomySite)};
  ASSERT_EQ(play(cluster, "submit array=1-1000"), "");
  pb::Request request;
  request.mutable_job_action()->set_verb(pb::JobAction::CANCEL);
  request.mutable_job_action()->mutable_filter()->add_jobs()->set_id(1);
  cluster.crash_at(ModelCluster::Crash::after_commit);
  cluster.ask(request);
  EXPECT_GT(count_by_state(cluster)[pb::RUNNING], 0);
  cluster.ask(request);
  EXPECT_EQ(count_by_state(cluster), (std::map<pb::JobState, int>{{pb::CANCELLED, 401}}));
}

TEST(LongCancel, FollowsTasksThatAreSplitOffMeanwhile) {
  ModelCluster cluster{std::string(kRoomySite)};
  ASSERT_EQ(play(cluster, "as 1000 submit array=1-1000"), "");
  ASSERT_EQ(play(cluster, "as 1000 submit array=1-2000 dependency=aftercorr:1"), "");
  pb::Request request;
  request.mutable_job_action()->set_verb(pb::JobAction::CANCEL);
  request.mutable_job_action()->mutable_filter()->add_uids(1000);
  cluster.ask(request, Uid{1000});
  const auto counts = count_by_state(cluster);
  EXPECT_EQ(counts.size(), 1);
  EXPECT_TRUE(counts.contains(pb::CANCELLED));
}

TEST(LongCancel, LeavesAnotherUsersArrayAlone) {
  ModelCluster cluster{std::string(kRoomySite)};
  ASSERT_EQ(play(cluster, "as 1000 submit array=1-300"), "");
  pb::Request request;
  request.mutable_job_action()->set_verb(pb::JobAction::CANCEL);
  request.mutable_job_action()->mutable_filter()->add_jobs()->set_id(1);
  EXPECT_FALSE(cluster.ask(request, Uid{1001}).outcomes().failures().empty());
  EXPECT_EQ(count_by_state(cluster)[pb::RUNNING], 300);
}

TEST(Arrays, TasksThatStartInARunStopAtTheThrottleAndAtALimit) {
  ModelCluster cluster{"AccountingStorageEnforce=limits\n" + std::string(kRoomySite)};
  ASSERT_EQ(play(cluster, "sacctmgr add account lab maxjobs=130"), "");
  ASSERT_EQ(play(cluster, "sacctmgr add user user1000 account=lab"), "");
  ASSERT_EQ(play(cluster, "as 1000 submit array=0-998:2%100"), "");
  EXPECT_EQ(count_by_state(cluster)[pb::RUNNING], 100);
  ASSERT_EQ(play(cluster, "as 1000 submit array=1-500"), "");
  EXPECT_EQ(count_by_state(cluster)[pb::RUNNING], 130);
}

TEST(Receipts, AnswerRetriesAcrossARestartUntilTheyExpire) {
  constexpr int kRequests = 300;
  ModelCluster cluster{std::string(kRoomySite)};
  for (int round = 0; round < 3; ++round) {
    for (int number = 1; number <= kRequests; ++number)
      ASSERT_EQ(cluster.ask(keyed_submission(number)).submitted().job_id(), number);
    if (round == 1) cluster.restart();
  }
  EXPECT_EQ(cluster.ask(keyed_submission(1), Uid{1000}).submitted().job_id(), kRequests + 1);

  cluster.pass(limits::kReceiptLifetime);
  EXPECT_EQ(cluster.ask(keyed_submission(0)).submitted().job_id(), kRequests + 2);
  EXPECT_EQ(cluster.ask(keyed_submission(1)).submitted().job_id(), kRequests + 3);
  EXPECT_EQ(cluster.ask(keyed_submission(0)).submitted().job_id(), kRequests + 2);
}

TEST(Receipts, OutlastAJumpOfTheClock) {
  ModelCluster cluster{std::string(kRoomySite)};
  cluster.pass(limits::kReceiptLifetime);
  ASSERT_EQ(cluster.ask(keyed_submission(1)).submitted().job_id(), 1);
  cluster.set_clock(2 * limits::kReceiptLifetime);
  ASSERT_EQ(cluster.ask(keyed_submission(2)).submitted().job_id(), 2);
  EXPECT_EQ(cluster.ask(keyed_submission(1)).submitted().job_id(), 1);
}

TEST(Packed, KeepsEditsAndRefusesDamage) {
  Desk<pb::JobRecord> desk;
  pb::JobRecord record;
  record.set_id(7);
  Packed<pb::JobRecord> small(desk, record);
  record.set_boot_id(std::string(100'000, 'b'));
  Packed<pb::JobRecord> large(desk, record);
  for (const std::uint32_t attempt : {1, 2}) {
    desk.tidy(0);
    small.edit().set_attempt(attempt);
    large.edit().set_attempt(attempt);
  }
  desk.tidy(0);
  EXPECT_EQ(small.get().attempt(), 2);
  EXPECT_FALSE(small.get().has_boot_id());
  record.set_attempt(2);
  EXPECT_EQ(large.encoded(), record.SerializeAsString());
  EXPECT_FALSE(Packed<pb::JobRecord>(desk, std::string_view("\xff")).is_sound());
}

}  // namespace
}  // namespace allot::core
