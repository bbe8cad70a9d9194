// Repeated and stale messages, and the deaths of agents and steps.

#include <sys/resource.h>

#include <csignal>

#include "step/spool.h"
#include "unit/agent/fixture.h"

namespace allot::agent {
namespace {

using testing::HasSubstr;

class RecoveryTest : public AgentTest {
 protected:
  void SetUp() override { start_agent(); }

  void restart_agent() {
    stop_agent();
    start_agent();
  }
};

TEST_F(RecoveryTest, RegistersWhatItMeasures) {
  EXPECT_EQ(registered.name(), "n1");
  EXPECT_GT(registered.hardware().cpus(), 0);
  EXPECT_GT(registered.hardware().memory_mib(), 0);
  const std::string boot_id = registered.boot_id();
  const std::uint64_t generation = registered.generation();
  restart_agent();
  EXPECT_EQ(registered.boot_id(), boot_id);
  EXPECT_GT(registered.generation(), generation);
}

TEST_F(RecoveryTest, RunsARepeatedLaunchOnce) {
  const pb::Launch once = job(1, "echo ran >>runs");
  launch(once);
  run(once);
  restart_agent();
  launch(once);
  run(job(2, "true"));
  EXPECT_EQ(scratch.text("runs"), "ran\n");
  EXPECT_FALSE(results.at(1).has_launch_error());
}

TEST_F(RecoveryTest, RefusesAStaleLaunch) {
  pb::Launch old_epoch = job(1, "true");
  old_epoch.set_epoch(epoch - 1);
  pb::Launch old_boot = job(2, "true");
  old_boot.set_boot_id("another");
  launch(old_epoch);
  launch(old_boot);
  settle();
  EXPECT_EQ(registered.steps_size(), 0);
}

TEST_F(RecoveryTest, ForgetsOnlyWhatHasEnded) {
  launch(job(1, kAwaitGo));
  control(1, pb::Control::FORGET);
  settle();
  EXPECT_EQ(registered.steps_size(), 1);
  touch("go");
  await_result(1);
  control(1, pb::Control::FORGET);
  settle();
  restart_agent();
  EXPECT_EQ(registered.steps_size(), 0);
}

TEST_F(RecoveryTest, AnUnknownAttemptThatIsTerminatedIsLostAndNeverStarts) {
  control(1, pb::Control::TERMINATE);
  EXPECT_TRUE(await_result(1).lost());
  launch(job(1, "touch ran"));
  run(job(2, "true"));
  EXPECT_FALSE(scratch.has("ran"));
}

TEST_F(RecoveryTest, AnUnknownSlotThatIsTerminatedIsNotTheNodesFault) {
  pb::Control details;
  details.mutable_ref()->set_step(0);
  control(1, pb::Control::TERMINATE, details);
  const pb::StepResult result = await_result(1);
  EXPECT_TRUE(result.interrupted());
  EXPECT_FALSE(result.lost());
}

TEST_F(RecoveryTest, AStepThatCannotStartIsTheNodesFault) {
  settings.node->step_program = "/no/such/program";
  restart_agent();
  const pb::StepResult result = run(job(1, "true"));
  EXPECT_THAT(result.launch_error(), HasSubstr("cannot start /no/such/program"));
  EXPECT_TRUE(result.lost());
}

TEST_F(RecoveryTest, ANewAgentControlsARunningJob) {
  launch(job(1, "echo $$ >script; " + kAwaitGo));
  await_pid("script");
  restart_agent();
  restart_agent();
  ASSERT_EQ(registered.steps_size(), 1);
  EXPECT_FALSE(registered.steps(0).has_result());
  control(1, pb::Control::TERMINATE);
  EXPECT_EQ(await_result(1).signal(), SIGTERM);
}

TEST_F(RecoveryTest, ANewAgentFindsTheResultOfAJobThatEndedMeanwhile) {
  launch(job(1, "echo $PPID >step; " + kAwaitGo + "; exit 9"));
  const pid_t step = await_pid("step");
  stop_agent();
  touch("go");
  await([&] { return state_of(step) == 0; });
  start_agent();
  EXPECT_EQ(results.at(1).exit_code(), 9);
}

TEST_F(RecoveryTest, AStepHoldsAResultThatTheSpoolWillNotTake) {
  launch(job(1, "echo $PPID >step; " + kAwaitGo + "; exit 9"));
  const pid_t step = await_pid("step");
  const rlimit no_room{0, 0};
  ASSERT_EQ(prlimit(step, RLIMIT_FSIZE, &no_room, nullptr), 0);
  touch("go");
  EXPECT_EQ(await_result(1).exit_code(), 9);
  restart_agent();
  EXPECT_EQ(await_result(1).exit_code(), 9);
  EXPECT_NE(state_of(step), 0);
  control(1, pb::Control::FORGET);
  await([&] { return state_of(step) == 0; });
}

class KilledStepTest : public RecoveryTest, public testing::WithParamInterface<bool> {};

TEST_P(KilledStepTest, TheJobIsLostAndItsProcessesAloneAreKilled) {
  launch(job(1,
             "(setsid sleep 600 & echo $! >marked); (env -i sleep 600 & echo $! >in_session)\n"
             "setsid env -i sleep 600 & echo $! >child\n"
             "echo $PPID >step; echo $$ >script; exec env -i sleep 600"));
  launch(job(2, "echo $$ >bystander; " + kAwaitGo));
  await_pid("script");
  await_pid("bystander");
  // The script can get this far before its step has noted its pid.
  const step::Spool spool = step::Spool::open(scratch.path("spool")).value();
  await([&] { return spool.read_claim(job(1, "").ref()).value().value_or(pb::Claim()).has_script_pid(); });
  const bool agent_is_away = GetParam();
  if (agent_is_away) stop_agent();
  kill(await_pid("step"), SIGKILL);
  if (agent_is_away) start_agent();

  EXPECT_TRUE(await_result(1).lost());
  for (const char* name : {"script", "marked", "in_session", "child"}) {
    EXPECT_EQ(state_of(await_pid(name)), 0) << name;
  }
  touch("go");
  EXPECT_EQ(await_result(2).signal(), 0);
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutAgent, KilledStepTest, testing::Bool());

}  // namespace
}  // namespace allot::agent
