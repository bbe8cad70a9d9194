// What a requeue awaits with FenceProgram set.

#include <gmock/gmock.h>

#include "base/text.h"
#include "unit/core/scenario.h"

namespace allot::core {
namespace {

using testing::HasSubstr;

std::string fenced_site(std::string_view nodes, std::string_view more = "") {
  return fmt::format(
      "MinJobAge=0\nSlurmdTimeout=60\nReturnToService=2\n{}\nNodeName={} CPUs=2\n"
      "PartitionName=main Nodes=ALL Default=YES\n# allot.conf\nFenceProgram=/bin/fence\nFenceTimeout=30\n",
      more, nodes);
}

class Fencing : public testing::Test {
 protected:
  // Commands are separated by commas. Returns all that they print.
  std::string run(std::string_view commands) {
    std::string printed;
    for (const std::string_view command : split(commands, ',')) printed += play(cluster_, trim(command));
    return printed;
  }

  void lose_a_job() { ASSERT_EQ(run("submit, disconnect n1, pass 1:00"), "fence n1\n"); }

  static constexpr const char* kWaits = "1 PD NodeFencing restarts=1\n";
  static constexpr const char* kRuns = "1 R n2:1 restarts=1\n";
  ModelCluster cluster_{fenced_site("n[1-2]")};
};

TEST_F(Fencing, StartsAJobAgainOnlyOnceTheProgramHasSucceeded) {
  lose_a_job();
  EXPECT_EQ(run("pass 5:00, queue"), kWaits);
  EXPECT_EQ(run("reason 1"), "NodeFencing: its last attempt may still run on n1\n");
  EXPECT_TRUE(cluster_.queue().jobs(0).may_overlap());
  EXPECT_EQ(run("fence n1, queue"), kRuns);
  EXPECT_FALSE(cluster_.queue().jobs(0).may_overlap());
}

TEST_F(Fencing, TriesAgainAfterLongerAndLongerPauses) {
  lose_a_job();
  EXPECT_EQ(run("fence n1 fail, pass 0:01"), "");
  EXPECT_EQ(run("pass 0:01, fence n1 fail, pass 0:01"), "fence n1\n");
  EXPECT_THAT(run("why 1"), HasSubstr("n1  FenceProgram runs in 3 s, and has failed 2 times: exit 1\n"));
  EXPECT_THAT(run("as 7 why 1"), HasSubstr("has failed 2 times\n"));
  EXPECT_EQ(run("pass 0:03"), "fence n1\n");
}

TEST_F(Fencing, RunsOnceForAllOfANodesJobsAndNotForThoseThatEnd) {
  cluster_.restart(fenced_site("n[1-2]", "SelectTypeParameters=CR_CPU"));
  run("submit nodelist=n1, submit nodelist=n1, submit nodelist=n2 no-requeue");
  EXPECT_EQ(run("disconnect n1, disconnect n2, pass 1:00"), "fence n1\n");
  EXPECT_EQ(run("fence n1 fail, cancel 1, cancel 2, pass 5:00"), "");
  EXPECT_EQ(run("requeue 2"), "fence n1\n");
}

TEST_F(Fencing, AwaitsEveryNodeOfAJob) {
  cluster_.restart(fenced_site("n[1-4]"));
  EXPECT_EQ(run("submit nodes=2, srun 1 nodes=2, disconnect n1, disconnect n2, pass 1:00"),
            "step 0 NODE_FAIL\nfence n1\nfence n2\n");
  EXPECT_EQ(run("fence n1, reason 1"), "NodeFencing: its last attempt may still run on n2\n");
  EXPECT_EQ(run("fence n2, queue"), "1 R n3:1 n4:1 restarts=1\n");
}

TEST_F(Fencing, IsRepeatedByTheNextControllerWhichKeepsTheNodeIdleMeanwhile) {
  lose_a_job();
  EXPECT_EQ(run("restart, pass 0:09, queue"), kWaits);
  EXPECT_EQ(run("pass 0:01"), "fence n1\n");
  EXPECT_EQ(run("fence n1, queue"), kRuns);
  EXPECT_THAT(run("reboot n1, submit nodelist=n1, pass 0:39, queue"), HasSubstr("2 PD"));
  EXPECT_THAT(run("pass 0:01, queue"), HasSubstr("2 R"));
}

TEST_F(Fencing, TakesARebootForProofButGivesNoWorkWhileTheProgramRuns) {
  lose_a_job();
  EXPECT_THAT(run("reboot n1, submit nodelist=n1, pass 5:00, queue"), HasSubstr(std::string(kRuns) + "2 PD"));
  EXPECT_THAT(run("fence n1, queue"), HasSubstr("2 R"));
}

TEST_F(Fencing, DoubtsANodeThatCameBackAsItWasFenced) {
  lose_a_job();
  EXPECT_THAT(run("connect n1, submit nodelist=n1, fence n1, pass 0:39, queue"), HasSubstr("2 PD"));
  EXPECT_THAT(run("pass 0:01, queue"), HasSubstr("2 R"));
}

TEST_F(Fencing, AwaitsTheEpilogOfANodeThatComesBack) {
  cluster_.restart(fenced_site("n[1-2]", "Epilog=/bin/true"));
  EXPECT_EQ(run("submit, hooks n1, disconnect n1, pass 1:00, fence n1 fail"), "fence n1\n");
  EXPECT_EQ(run("connect n1, pass 5:00, queue"), kWaits);
  EXPECT_THAT(run("why 1"), HasSubstr("n1  it is back, and is ending what is left\n"));
  EXPECT_THAT(run("hooks n1, queue"), HasSubstr("1 R"));
}

TEST_F(Fencing, LetsALateResultStand) {
  lose_a_job();
  EXPECT_EQ(run("fence n1 fail, finish 1 3, connect n1, queue"), "1 F exit=3\n");
  EXPECT_EQ(run("disconnect n1, requeue 1, pass 5:00, queue"), kRuns);
}

TEST_F(Fencing, ForgetsAnEndedJobsDoubtWhenItsNodeComesBack) {
  EXPECT_EQ(run("submit, disconnect n1, cancel 1, pass 1:00, connect n1, disconnect n1"), "");
  EXPECT_EQ(run("requeue 1, pass 5:00, queue"), kRuns);
}

TEST_F(Fencing, TakesAnAdministratorsWord) {
  lose_a_job();
  EXPECT_NE(run("as 7 node n1 fenced"), "");
  EXPECT_EQ(run("fence n1 fail, queue"), kWaits);
  EXPECT_EQ(run("node n1 fenced, pass 5:00, queue"), kRuns);
}

TEST_F(Fencing, TakesThatWordBeforeTheNodeHasTimedOut) {
  EXPECT_EQ(run("submit, disconnect n1, node n1 fenced, pass 5:00, queue"), kRuns);
}

TEST_F(Fencing, RunsABoundedNumberAtOnce) {
  cluster_.restart(fenced_site("n[10-29]"));
  run("submit array=1-20 cpus=2");
  for (int node = 10; node < 30; ++node) cluster_.disconnect(fmt::format("n{}", node));
  EXPECT_EQ(std::ranges::count(run("pass 2:00"), '\n'), kFencesAtOnce);
  EXPECT_EQ(run("fence n10 fail"), "fence n26\n");
}

TEST_F(Fencing, EndsWithTheSetting) {
  lose_a_job();
  const std::string site = fenced_site("n[1-2]");
  cluster_.restart(site.substr(0, site.find("# allot.conf")));
  EXPECT_EQ(run("queue"), kRuns);
  EXPECT_TRUE(cluster_.queue().jobs(0).may_overlap());
}

}  // namespace
}  // namespace allot::core
