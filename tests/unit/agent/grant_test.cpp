// What agents make of grants that are not in order.

#include "agent/skim.h"
#include "base/version.h"
#include "unit/agent/route_fixture.h"

namespace allot::agent {
namespace {

using testing::HasSubstr;

class GrantTest : public RouteTest {
 protected:
  static constexpr bool kForGood = true;
  static constexpr bool kForNow = false;

  void SetUp() override {
    start_members({"login", "n1", "n2"});
    grant = grant_for({"n1"});
  }

  pb::OpenRoute request() const { return opening(grant, "echo ran >>runs"); }

  void expect_refusal(const std::unique_ptr<RouteClient>& client, const std::string& cause, bool is_final) {
    SCOPED_TRACE(cause);
    const pb::Upward::Loss loss = await_loss(*client);
    EXPECT_THAT(loss.cause(), HasSubstr(cause));
    EXPECT_EQ(loss.is_final(), is_final);
    await([&] { return client->is_closed; });
    tell("n1", {});
    EXPECT_EQ(members["n1"].report.steps_size(), 0);
  }

  void run_and_forget() {
    const auto client = open(request());
    await([&] { return members["n1"].result.has_value(); });
    pb::ControllerMessage message;
    *message.mutable_control()->mutable_ref() = grant.slots(0).ref();
    message.mutable_control()->set_verb(pb::Control::FORGET);
    tell("n1", message);
  }

  pb::Grant grant;
};

TEST_F(GrantTest, AForgeryIsRefusedByEveryAgent) {
  pb::OpenRoute altered = request();
  grant.mutable_user()->set_name("another");
  altered.mutable_grant()->set_grant(grant.SerializeAsString());
  pb::OpenRoute self_made = altered;
  self_made.mutable_grant()->set_signature(certify({"n2"})->sign(altered.grant().grant()).value());
  pb::OpenRoute bare = altered;
  bare.mutable_grant()->clear_signature();
  for (const pb::OpenRoute& forged : {altered, self_made, bare}) {
    expect_refusal(open(forged), "Invalid job credential: the controller did not sign it", kForGood);
    expect_refusal(open_as_agent(forged, "login", "n1"), "did not sign it", kForGood);
  }
}

TEST_F(GrantTest, ExpiryGoesByTheControllersClock) {
  controller_lead = std::chrono::hours{1};
  start_members({"login"});
  expect_refusal(open(request()), "it has expired", kForNow);

  controller_lead = -std::chrono::hours{1};
  start_members({"login", "n1"});
  grant = grant_for({"n1"});
  run_and_forget();
  EXPECT_EQ(scratch.text("runs"), "ran\n");
}

TEST_F(GrantTest, AnEarlierControllersIsRefused) {
  grant.set_epoch(epoch - 1);
  expect_refusal(open(request()), "an earlier controller", kForNow);
}

TEST_F(GrantTest, OnlyItsHolderMayPresentItAndOnlyAtItsAgent) {
  expect_refusal(open(request(), "n1"), "it is for use at login, and this is n1", kForGood);
  grant.set_holder_uid(geteuid() + 1);
  expect_refusal(open(request()), "it is another user's", kForGood);
}

TEST_F(GrantTest, OnlyAgentsWithAPartInItPassItOn) {
  expect_refusal(open_as_agent(request(), "n2", "n1"), "n2 has no part in its step", kForGood);
  expect_refusal(open_as_agent(request(), "login", "n2"), "leads to nothing on n2", kForGood);
}

TEST_F(GrantTest, AnAgentWithAnotherNameGetsNothing) {
  grant.mutable_slots(0)->set_address(grant_for({"n2"}).slots(0).address());
  expect_refusal(open(request()), "it is not that of the agent of n1", kForNow);
}

TEST_F(GrantTest, OnlyTheRightToRunStartsASlotAndOnlyOneThatHasNotEnded) {
  for (const pb::Grant::Right right : {pb::Grant::OBSERVE, pb::Grant::MEASURE}) {
    grant.set_right(right);
    expect_refusal(open(request()), "has not been started", kForNow);
  }
  grant.set_right(pb::Grant::RUN);
  grant.mutable_slots(0)->set_boot_id("another");
  expect_refusal(open(request()), "an earlier agent of n1", kForNow);
  grant = grant_for({"n1"});
  grant.mutable_slots(0)->set_has_ended(true);
  expect_refusal(open(request()), "has ended", kForGood);
}

TEST_F(GrantTest, AReplayStartsNothing) {
  run_and_forget();
  const auto replay = open(request());
  expect_refusal(replay, "has ended", kForGood);
  EXPECT_TRUE(replay->losses.at(0).has_result());

  start_members({"n1"});
  expect_refusal(open_as_agent(request(), "login", "n1"), "an earlier agent of n1", kForNow);
  EXPECT_EQ(scratch.text("runs"), "ran\n");
}

TEST_F(GrantTest, TheRouteMustFitIt) {
  pb::OpenRoute wrong = request();
  wrong.add_ends()->set_slot(0);
  const auto twice = open(wrong);
  wrong.mutable_ends(1)->set_slot(1);
  expect_refusal(open(wrong), "no slot 1", kForGood);
  await([&] { return twice->is_closed; });
  EXPECT_THAT(twice->losses.at(0).cause(), HasSubstr("slot 0 twice"));
  wrong = request();
  wrong.add_specs();
  expect_refusal(open(wrong), "has 1 parts", kForGood);
  wrong.set_version(kRouteVersion + 1);
  expect_refusal(open(wrong), "Incompatible versions", kForGood);
}

TEST_F(GrantTest, AnOpeningWithTooManyFieldsIsNotParsed) {
  pb::OpenRoute swollen = request();
  pb::TaskSpec::Program& program = *swollen.mutable_specs(0)->mutable_programs(0);
  for (std::size_t count = 0; count < kMostOpeningFields; ++count) program.add_arguments();
  const auto client = open(swollen);
  await([&] { return client->is_closed; });
  EXPECT_THAT(client->refusal, HasSubstr("over 500000 fields"));
}

}  // namespace
}  // namespace allot::agent
