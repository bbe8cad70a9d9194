// The link to the controller, and commands' requests over it.

#include "base/unix_address.h"
#include "step/system.h"
#include "unit/agent/fixture.h"

namespace allot::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RelayTest : public AgentTest {
 protected:
  struct Caller {
    std::unique_ptr<net::Connection> connection;
    std::optional<pb::Reply> reply;
    bool closed = false;
  };

  RelayTest() { settings.node.reset(); }

  void start_and_settle() {
    start_agent();
    settle();
  }

  std::unique_ptr<Caller> call(std::string_view request) {
    Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const auto address = UnixAddress::of(settings.socket);
    ALLOT_ASSERT(connect(socket.get(), address->get(), address->size()) == 0);
    auto made = std::make_unique<Caller>(Caller{net::adopt_socket(loop, std::move(socket))});
    made->connection->start({[caller = made.get()](std::string_view frame) {
                               step::parse_message(frame, caller->reply.emplace());
                             },
                             [caller = made.get()](const Error& /*cause*/) { caller->closed = true; }});
    made->connection->send(request);
    return made;
  }

  pb::Reply await_reply(Caller& caller) {
    await([&] { return caller.reply.has_value(); });
    return std::exchange(caller.reply, std::nullopt).value();
  }

  Fault await_fault(Caller& caller) { return static_cast<Fault>(await_reply(caller).failure().fault()); }

  void await_relayed(std::size_t count) {
    await([&] { return relayed.size() == count; });
  }

  void answer_last(const std::string& script) {
    pb::Reply reply;
    reply.set_script(script);
    pb::ControllerMessage message;
    message.mutable_relay_reply()->set_stream(relayed.back().stream());
    message.mutable_relay_reply()->set_reply(reply.SerializeAsString());
    send(message);
  }
};

TEST_F(RelayTest, CarriesRequestsInTurnWithTheKernelsIdentity) {
  start_and_settle();
  const auto caller = call("first");
  await_relayed(1);
  EXPECT_EQ(relayed[0].request(), "first");
  EXPECT_EQ(relayed[0].uid(), geteuid());
  EXPECT_EQ(relayed[0].gid(), getegid());
  answer_last("one");
  EXPECT_EQ(await_reply(*caller).script(), "one");
  caller->connection->send("second");
  await_relayed(2);
  answer_last("two");
  EXPECT_EQ(await_reply(*caller).script(), "two");
}

TEST_F(RelayTest, SaysWhyTheControllerIsUnreachable) {
  start_and_settle();
  accepting = false;
  const auto caller = call("in flight");
  await_relayed(1);
  link.reset();
  EXPECT_EQ(await_fault(*caller), Fault::outcome_unknown);
  EXPECT_EQ(await_fault(*call("refused")), Fault::unreachable);
  await([&] { return await_reply(*call("again")).failure().message().ends_with("nobody is there"); });
  accepting = true;
  await_registration();
}

TEST_F(RelayTest, AbandonsTheRequestOfAClientThatLeavesOrSpeaksOutOfTurn) {
  start_and_settle();
  auto leaver = call("wait");
  await_relayed(1);
  leaver.reset();
  await([&] { return abandoned.size() == 1; });
  const auto hasty = call("wait");
  hasty->connection->send("and another");
  await([&] { return hasty->closed && abandoned.size() == 2; });
  ASSERT_EQ(relayed.size(), 2);
  EXPECT_THAT(abandoned, ElementsAre(relayed[0].stream(), relayed[1].stream()));
}

TEST_F(RelayTest, BoundsEachUsersClientsAndBytes) {
  settings.relay_limits.each_user = {.clients = 1, .bytes = 10'000};
  start_and_settle();
  auto first = call("small");
  await_relayed(1);
  EXPECT_EQ(await_fault(*call("one too many")), Fault::busy);
  answer_last(std::string(20'000, 'x'));
  EXPECT_THAT(await_reply(*first).failure().message(), HasSubstr("at most 10000 bytes"));
  first->connection->send(std::string(20'000, 'x'));
  EXPECT_EQ(await_fault(*first), Fault::busy);
  await([&] { return first->closed; });
  const auto next = call("there is room again");
  await_relayed(2);
}

TEST_F(RelayTest, RefusesARequestThatWouldNotFitOnTheLink) {
  start_and_settle();
  EXPECT_EQ(await_fault(*call(std::string(limits::kFrameBytes, 'x'))), Fault::too_large);
}

TEST_F(RelayTest, DialsAgainWhenHeartbeatsGoUnanswered) {
  heartbeat_ms = 10;
  answering_heartbeats = false;
  start_agent();
  await_registration();
  EXPECT_GE(registrations, 2);
}

TEST_F(RelayTest, DoesNotServeADeposedController) {
  start_and_settle();
  --epoch;
  link.reset();
  await([&] { return await_reply(*call("x")).failure().message().find("has epoch 4") != std::string::npos; });
  EXPECT_TRUE(relayed.empty());
}

}  // namespace
}  // namespace allot::agent
