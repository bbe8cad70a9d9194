// What an agent tells the controller about its node, besides results.

#include "model/step.h"
#include "unit/agent/fixture.h"

namespace allot::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using UpkeepTest = AgentTest;

TEST_F(UpkeepTest, SaysNothingOfFaultsUntilItKnowsThePolicy) {
  start_agent();
  EXPECT_FALSE(registered.has_faults());
  await([&] { return faults.has_value(); });
  EXPECT_THAT(faults->faults(), IsEmpty());
  settle();
  EXPECT_TRUE(registered.has_faults());
}

TEST_F(UpkeepTest, ASkewedClockIsAFaultUntilItIsPutRight) {
  const auto faults_with = [&](Duration lead) {
    controller_lead = lead;
    settle();
    settle();
    return std::vector(registered.faults().faults().begin(), registered.faults().faults().end());
  };
  start_agent();
  EXPECT_THAT(faults_with(std::chrono::seconds{30}), IsEmpty());
  const auto behind = faults_with(std::chrono::minutes{10});
  EXPECT_THAT(behind, ElementsAre(testing::MatchesRegex("the clocks differ: .* (59.|60.) s behind .*")));
  EXPECT_EQ(faults_with(std::chrono::seconds{603}), behind);
  EXPECT_THAT(faults_with(-std::chrono::hours{1}), ElementsAre(HasSubstr(" s ahead of the controller's")));
  EXPECT_THAT(faults_with({}), IsEmpty());
  EXPECT_THAT(faults->faults(), IsEmpty());
}

TEST_F(UpkeepTest, AJobEndsByTheControllersClock) {
  controller_lead = std::chrono::hours{5};
  start_agent();
  const Time ended = from_ms(run(job(1, "true")).ended_ms());
  EXPECT_LT(abs(wall_clock() + controller_lead - ended), std::chrono::minutes{2});
}

TEST_F(UpkeepTest, AnExternStepIsReportedReadyByEachAgent) {
  start_agent();
  pb::Launch place = job(1, "");
  place.clear_script();
  place.mutable_ref()->set_step(model::kExternStep);
  launch(place);
  await([&] { return !readied.empty(); });
  EXPECT_TRUE(readied.at(0).is_ready());
  stop_agent();
  start_agent();
  ASSERT_EQ(registered.steps_size(), 1);
  EXPECT_TRUE(registered.steps(0).is_ready());
  pb::Control details;
  *details.mutable_ref() = place.ref();
  control(1, pb::Control::TERMINATE, details);
  EXPECT_FALSE(await_result(1).lost());
}

TEST_F(UpkeepTest, CgroupsThatCannotBeMadeAreAFaultUnlessTheyAreOptional) {
  pb::CgroupPolicy& cgroups = *policy.mutable_cgroups();
  cgroups.set_is_used(true);
  cgroups.set_constrain_memory(true);
  cgroups.set_mount_point(scratch.path("nowhere"));
  start_agent();
  EXPECT_THAT(run(job(1, "touch escaped")).launch_error(), HasSubstr("cannot use cgroups"));
  EXPECT_FALSE(scratch.has("escaped"));
  EXPECT_THAT(faults.value().faults(), ElementsAre(HasSubstr("cannot use cgroups")));
  cgroups.set_is_optional(true);
  settle();
  EXPECT_EQ(run(job(2, "exit 4")).exit_code(), 4);
  EXPECT_THAT(faults.value().faults(), IsEmpty());
}

TEST_F(UpkeepTest, ReportsWhereOtherAgentsReachIt) {
  start_agent();
  EXPECT_EQ(registered.peer_host(), "127.0.0.1");
  AgentSettings rival = settings;
  rival.node->spool_dir = scratch.path("other-spool");
  rival.listen->port = static_cast<std::uint16_t>(registered.peer_port());
  const std::string refusal = Agent::start(loop, rival, {}).error().message;
  EXPECT_THAT(refusal, HasSubstr(fmt::format("cannot listen at 127.0.0.1:{}", registered.peer_port())));
  EXPECT_THAT(refusal, HasSubstr("--listen"));
}

}  // namespace
}  // namespace allot::agent
