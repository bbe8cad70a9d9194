// What an agent tells the controller about its node, besides results.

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

TEST_F(UpkeepTest, ReportsWhereOtherAgentsReachIt) {
  start_agent();
  EXPECT_EQ(registered.peer_host(), "127.0.0.1");
  AgentSettings rival = settings;
  rival.node->spool_dir = scratch.path("other-spool");
  rival.listen->port = static_cast<std::uint16_t>(registered.peer_port());
  const std::string refusal = Agent::start(loop, rival, nullptr).error().message;
  EXPECT_THAT(refusal, HasSubstr(fmt::format("cannot listen at 127.0.0.1:{}", registered.peer_port())));
  EXPECT_THAT(refusal, HasSubstr("--listen"));
}

}  // namespace
}  // namespace allot::agent
