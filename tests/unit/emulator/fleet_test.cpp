#include "emulator/fleet.h"

#include <csignal>

#include <gtest/gtest.h>

#include "emulator/script.h"
#include "model/step.h"

namespace allot::emulator {
namespace {

TEST(Script, RunsForWhatItsOnlyCommandSleeps) {
  const std::pair<const char*, Duration> cases[] = {
      {"#!/bin/sh\n# This script was created by sbatch --wrap.\n\nsleep 3\n", Duration{3000}},
      {"#!/bin/bash\r\n#SBATCH -N 2\r\n\r\n \tsleep\t.25  # why\r\n  # the end", Duration{250}},
      {"exec /bin/sleep 1d 1h 1m 1s", Duration{90'061'000}},
      {"sleep infinity", kForEver},
      {"sleep 1e300d", kForEver}};
  for (const auto& [script, time] : cases) EXPECT_EQ(run_time_of(script), time) << script;
  for (const char* script : {"", "true", "sleep", "sleep $1", "sleep -1", "sleep nan", "sleep 1ms", "sleep s",
                             "sleep 1; exit 1", "sleep 1\nsleep 1", "true\nsleep 1", "nosleep 1", "#sleep 1"})
    EXPECT_EQ(run_time_of(script), Duration{0}) << script;
}

class EmulatedNode : public testing::Test {
 protected:
  static StepId script(std::uint64_t key, std::uint32_t attempt = 0) {
    return {key, attempt, model::kBatchStep};
  }

  void order(std::uint64_t key, pb::Control::Verb verb) {
    pb::Control control;
    control.mutable_ref()->set_job_key(key);
    control.set_verb(verb);
    fleet.control(node, control);
  }

  net::EventLoop loop;
  std::vector<pb::StepReport> told;
  Fleet fleet{loop, "boot", [this](const Node& /*node*/, const Claim& claim) {
                Fleet::describe(claim, told.emplace_back());
                loop.stop();
              }};
  Node& node = fleet.add("n1");
};

TEST_F(EmulatedNode, IgnoresARepeatedLaunchUntilItHasForgottenAndThenCountsIt) {
  fleet.launch(node, script(7), {});
  fleet.launch(node, script(7), {});
  EXPECT_EQ(told.size(), 1);
  order(7, pb::Control::FORGET);
  fleet.launch(node, script(7, 1), {});
  EXPECT_EQ(fleet.counts().launched_twice, 0);
  fleet.launch(node, script(7), {});
  fleet.launch(fleet.add("n2"), script(7, 1), {});
  EXPECT_EQ(fleet.counts().launched_twice, 2);
}

TEST_F(EmulatedNode, ReportsWhatRunsAndWhatIsNotYetForgotten) {
  fleet.launch(node, script(2), kForEver);
  fleet.launch(node, script(1), kForEver);
  order(1, pb::Control::FORGET);
  order(2, pb::Control::TERMINATE);
  pb::NodeReport report;
  fleet.describe(node, report);
  ASSERT_EQ(report.steps_size(), 2);
  EXPECT_FALSE(report.steps(0).has_result());
  EXPECT_EQ(report.steps(1).result().signal(), SIGTERM);
}

TEST_F(EmulatedNode, NeverStartsWhatItWasFirstToldToEnd) {
  order(1, pb::Control::TERMINATE);
  fleet.launch(node, script(1), {});
  ASSERT_EQ(told.size(), 1);
  EXPECT_TRUE(told[0].result().lost());
  EXPECT_EQ(fleet.counts().launched, 0);
}

TEST_F(EmulatedNode, ASuspendedScriptWaitsToBeResumed) {
  fleet.launch(node, script(1), Duration{1});
  order(1, pb::Control::SUSPEND);
  fleet.launch(node, script(2), Duration{5});
  loop.run();
  ASSERT_EQ(told.size(), 1);
  EXPECT_EQ(told[0].ref().job_key(), 2);
  order(1, pb::Control::RESUME);
  if (told.size() == 1) loop.run();
  EXPECT_EQ(told.back().ref().job_key(), 1);
}

}  // namespace
}  // namespace allot::emulator
