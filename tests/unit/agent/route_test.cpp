// Routes through trees of agents.

#include "unit/agent/route_fixture.h"

namespace allot::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Pair;

class TreeTest : public RouteTest {
 protected:
  void start_tree(std::uint32_t width, const std::vector<std::string>& nodes) {
    policy.set_tree_width(width);
    start_members({"login"});
    start_members(nodes);
  }

  void await_close(const RouteClient& client) {
    await([&] { return client.is_closed; });
  }
};

TEST_F(TreeTest, ReachesEverySlotAndCarriesInputToOneOrAll) {
  start_tree(2, {"n1", "n2", "n3", "n4", "n5"});
  pb::Grant grant = grant_for({"n1", "n2", "n3", "n4", "n5", "n3"});
  grant.set_via("n2");
  const auto client = open(opening(grant, "echo $SLURMD_NODENAME $(cat)"), "n2");
  pb::Downward message;
  message.set_slot(4);
  message.mutable_order()->set_number(1);
  message.mutable_order()->set_input("alone");
  client->send(message);
  message.clear_slot();
  message.mutable_order()->set_input("all");
  client->send(message);
  message.mutable_order()->set_number(2);
  message.mutable_order()->set_end_of_input(true);
  client->send(message);
  await_close(*client);
  EXPECT_THAT(client->output, ElementsAre(Pair(0, "n1 all\n"), Pair(1, "n2 all\n"), Pair(2, "n3 all\n"),
                                          Pair(3, "n4 all\n"), Pair(4, "n5 alone\n"), Pair(5, "n3 all\n")));
  EXPECT_EQ(client->finished.size(), 6);
}

TEST_F(TreeTest, GoesAroundNodesThatCannotBeReached) {
  start_tree(1, {"n1", "n2", "n3", "n4"});
  pb::Grant grant = grant_for({"n1", "n2", "n3", "n4"});
  members["n1"].agent.reset();
  grant.mutable_slots(1)->clear_address();
  grant.mutable_slots(2)->set_is_gone(true);
  const auto client = open(opening(grant, "true"));
  await_close(*client);
  EXPECT_THAT(client->finished, ElementsAre(Key(3)));
  EXPECT_THAT(client->losses.at(0).cause(), HasSubstr("cannot reach the agent of n1"));
  EXPECT_FALSE(client->losses.at(0).is_final());
  EXPECT_FALSE(client->losses.at(1).is_final());
  EXPECT_TRUE(client->losses.at(2).is_final());
}

TEST_F(TreeTest, AnInnerAgentTakesItsSubtreeWithItUntilTheRouteIsMended) {
  const std::vector<std::string> nodes{"n1", "n2", "n3"};
  const std::string commands = "echo before; " + kAwaitGo + "; echo after";
  start_tree(1, nodes);
  const auto first = open(opening(grant_for(nodes), commands));
  await([&] { return first->output[1] == "before\n" && first->output[2] == "before\n"; });
  start_members({"n2"});
  EXPECT_FALSE(await_loss(*first, 2).is_final());
  EXPECT_THAT(first->losses, ElementsAre(Key(1), Key(2)));

  pb::OpenRoute mend = opening(grant_for(nodes), commands);
  mend.mutable_ends()->DeleteSubrange(0, 1);
  for (pb::OpenRoute::End& end : *mend.mutable_ends()) end.set_received(first->received.at(end.slot()));
  const auto second = open(mend);
  touch("go");
  await_close(*first);
  await_close(*second);
  EXPECT_EQ(first->output[0], "before\nafter\n");
  EXPECT_THAT(second->output, ElementsAre(Pair(1, "after\n"), Pair(2, "after\n")));
}

TEST_F(TreeTest, DeliversTheLastWordsOfAClientThatHasGone) {
  start_tree(1, {"n1", "n2"});
  const auto client = open(opening(grant_for({"n1", "n2"}), "exit 3"));
  client->acknowledges = false;
  await([&] { return client->finished.size() == 2; });
  client->acknowledge(0);
  client->acknowledge(1);
  client->connection->finish();
  await([&] { return members["n1"].result && members["n2"].result; });
  EXPECT_EQ(members["n2"].result->exit_code(), 3);
}

TEST_F(TreeTest, MeasuresSlotsAndScripts) {
  start_tree(1, {"n1", "n2"});
  const auto runner = open(opening(grant_for({"n1"}), kAwaitGo));
  await([&] { return !runner->reached.empty(); });
  pb::ControllerMessage message;
  pb::Launch& script = *message.mutable_launch() = job(2, kAwaitGo);
  script.set_node("n2");
  script.set_boot_id(members["n2"].report.boot_id());
  tell("n2", message);

  pb::Grant grant = grant_for({"n1", "n2"});
  grant.set_right(pb::Grant::MEASURE);
  *grant.mutable_slots(1)->mutable_ref() = script.ref();
  const auto client = open(opening(grant, ""));
  await_close(*client);
  EXPECT_THAT(client->usage, ElementsAre(Key(0), Key(1)));
  EXPECT_TRUE(client->losses.empty());
  touch("go");
  await_close(*runner);
}

TEST_F(TreeTest, ASlotThatCannotStartSaysWhy) {
  settings.node->step_program = "/no/such/program";
  start_tree(1, {"n1"});
  const pb::Upward::Loss loss = await_loss(*open(opening(grant_for({"n1"}), "true")));
  EXPECT_TRUE(loss.is_final());
  EXPECT_THAT(loss.result().launch_error(), HasSubstr("cannot start /no/such/program"));
}

// The windows together are far more than the agent may hold, and it would break the route off if it held
// that.
TEST_F(TreeTest, AClientThatDoesNotReadSlowsTheStepsDown) {
  settings.route_limits.each_user.bytes = 2 * limits::kMiB;
  start_tree(2, {"n1", "n2"});
  const std::size_t lines = 80'000;
  const auto client = open(opening(grant_for({"n1", "n2", "n1", "n2", "n1", "n2"}),
                                   fmt::format("yes 123456789 | head -n {}; echo >>written", lines)));
  client->connection->pause();
  await([&, turns = 300]() mutable { return scratch.text("written").size() == 6 && --turns == 0; });
  client->connection->resume();
  await_close(*client);
  EXPECT_EQ(client->finished.size(), 6);
  for (const auto& [slot, text] : client->output) EXPECT_EQ(text.size(), lines * 10);
}

TEST_F(TreeTest, BoundsEachUsersConnectionsAndBytes) {
  settings.route_limits.each_user = {.connections = 3, .bytes = limits::kMiB};
  start_tree(1, {"n1"});
  const auto huge = open(opening(grant_for({"n1"}), std::string(2 * limits::kMiB, ' ')));
  await_close(*huge);
  EXPECT_THAT(huge->refusal, HasSubstr("at most 1048576 bytes"));

  const pb::OpenRoute request = opening(grant_for({"n1"}), kAwaitGo);
  const auto first = open(request);
  await([&] { return !first->reached.empty(); });
  const pb::Upward::Loss loss = await_loss(*open(request));
  EXPECT_THAT(loss.cause(), HasSubstr("at most 3 connections"));
  EXPECT_FALSE(loss.is_final());
  touch("go");
  await_close(*first);
  EXPECT_EQ(first->finished.size(), 1);
}

TEST_F(TreeTest, ASecondOpeningNeverReachesTheStep) {
  start_tree(1, {"n1"});
  pb::Downward again;
  *again.mutable_open() = opening(grant_for({"n1"}), kAwaitGo);
  const auto client = open(again.open());
  await([&] { return client->received.at(0) > 0; });
  client->send(again);
  EXPECT_THAT(await_loss(*client).cause(), HasSubstr("opened first, and once"));
  touch("go");
  again.mutable_open()->mutable_ends(0)->set_received(client->received.at(0));
  await_close(*open(again.open()));
}

}  // namespace
}  // namespace allot::agent
