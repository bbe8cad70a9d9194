#include "unit/agent/route_fixture.h"

#include "base/unix_address.h"
#include "base/version.h"
#include "step/system.h"

namespace allot::agent {

void RouteClient::start(std::unique_ptr<net::Connection> taken, const pb::OpenRoute& open) {
  connection = std::move(taken);
  connection->start({std::bind_front(&RouteClient::take, this), [this](const Error&) { is_closed = true; }});
  for (const pb::OpenRoute::End& end : open.ends()) received[end.slot()] = end.received();
  pb::Downward first;
  *first.mutable_open() = open;
  send(first);
}

void RouteClient::acknowledge(std::uint32_t slot) const {
  pb::Downward message;
  message.set_slot(slot);
  message.set_acknowledged(received.at(slot));
  send(message);
}

void RouteClient::take(std::string_view frame) {
  pb::Upward message;
  ASSERT_TRUE(step::parse_message(frame, message));
  const std::uint32_t slot = message.slot();
  for (const std::uint32_t lost : message.loss().slots()) {
    EXPECT_TRUE(losses.try_emplace(lost, message.loss()).second) << "slot " << lost << " was lost twice";
  }
  if (message.has_loss() && message.loss().slots().empty()) refusal = message.loss().cause();
  if (message.has_progress()) reached.insert(slot);
  if (message.has_usage()) usage[slot] = message.usage();
  if (!message.has_event()) return;
  EXPECT_EQ(message.event().number(), ++received[slot]);
  output[slot] += message.event().output().data();
  if (message.event().has_finished()) finished[slot] = message.event().finished();
  if (acknowledges) acknowledge(slot);
}

RouteTest::RouteTest()
    : listener_(
          net::listen_tls(loop, {"127.0.0.1", 0}, controller, std::bind_front(&RouteTest::take_agent, this))
              .value()) {}

void RouteTest::take_agent(std::unique_ptr<net::Connection> connection, const model::Peer& peer) {
  Member& member = members.at(peer.name);
  member.link = std::move(connection);
  member.link->start({[this, &member](std::string_view frame) {
    pb::AgentMessage message;
    ASSERT_TRUE(step::parse_message(frame, message));
    if (message.has_step_ended()) member.result = message.step_ended().report().result();
    if (!message.has_registration()) return;
    ++member.registrations;
    for (const pb::NodeReport& node : message.registration().nodes()) member.report = node;
    pb::ControllerMessage answer;
    answer.mutable_welcome()->set_epoch(epoch);
    answer.mutable_welcome()->set_heartbeat_ms(heartbeat_ms);
    answer.mutable_welcome()->set_now_ms(to_ms(wall_clock() + controller_lead));
    *answer.mutable_welcome()->mutable_policy() = policy;
    member.link->send(answer.SerializeAsString());
  }});
}

void RouteTest::start_members(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    Member& member = members[name] = {};
    AgentSettings own = settings;
    own.socket = scratch.path(name + ".sock");
    own.identity = certify({name});
    own.node->name = name;
    own.node->spool_dir = scratch.path("spool/" + name);
    if (name == "login") own.node.reset();
    const auto dial = [this, identity = own.identity](ControllerLink::Dialled dialled) {
      return net::connect_to_controller(loop, {"127.0.0.1", listener_->port()}, identity, std::move(dialled));
    };
    member.agent = Agent::start(loop, own, {dial}).value();
    await([&] { return member.registrations > 0; });
    tell(name, {});
  }
}

void RouteTest::tell(const std::string& name, const pb::ControllerMessage& message) {
  const Member& member = members.at(name);
  pb::ControllerMessage resync;
  resync.mutable_resync();
  member.link->send(message.SerializeAsString());
  member.link->send(resync.SerializeAsString());
  await([&, before = member.registrations] { return member.registrations > before; });
}

pb::Grant RouteTest::grant_for(const std::vector<std::string>& nodes) const {
  pb::Grant grant;
  grant.set_holder_uid(geteuid());
  grant.set_via("login");
  grant.set_expires_ms(to_ms(wall_clock() + controller_lead + limits::kGrantLifetime));
  grant.set_epoch(epoch);
  *grant.mutable_user() = scratch.launch(1, "").user();
  grant.add_parts()->set_job_id(1);
  grant.set_tasks(static_cast<std::uint32_t>(nodes.size()));
  for (const std::string& node : nodes) {
    const pb::NodeReport& report = members.at(node).report;
    const auto index = static_cast<std::uint32_t>(grant.slots_size());
    pb::Grant::Slot& slot = *grant.add_slots();
    slot.mutable_ref()->set_job_key(1);
    slot.mutable_ref()->set_component(index);
    slot.mutable_ref()->set_step(0);
    slot.mutable_share()->set_node(node);
    slot.mutable_share()->set_tasks(1);
    slot.mutable_share()->add_ranks(index);
    slot.set_address(fmt::format("{}:{}", report.peer_host(), report.peer_port()));
    slot.set_boot_id(report.boot_id());
    slot.set_generation(report.generation());
    slot.add_variables("SLURMD_NODENAME=" + node);
  }
  return grant;
}

pb::OpenRoute RouteTest::opening(const pb::Grant& grant, const std::string& commands) const {
  pb::OpenRoute request;
  request.set_version(kRouteVersion);
  request.set_window_bytes(limits::kMiB);
  request.mutable_grant()->set_grant(grant.SerializeAsString());
  request.mutable_grant()->set_signature(controller->sign(request.grant().grant()).value());
  for (int slot = 0; slot < grant.slots_size(); ++slot)
    request.add_ends()->set_slot(static_cast<std::uint32_t>(slot));
  pb::TaskSpec& spec = *request.add_specs();
  pb::TaskSpec::Program& program = *spec.add_programs();
  for (const std::string& word : {std::string("sh"), std::string("-c"), commands})
    program.add_arguments(word);
  spec.set_environment(scratch.launch(1, "").environment());
  spec.set_work_dir(scratch.path(""));
  return request;
}

std::unique_ptr<RouteClient> RouteTest::open(const pb::OpenRoute& request, const std::string& at) {
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto address = UnixAddress::of(scratch.path(at + ".sock-steps"));
  ALLOT_ASSERT(connect(socket.get(), address->get(), address->size()) == 0);
  auto client = std::make_unique<RouteClient>();
  client->start(net::adopt_socket(loop, std::move(socket)), request);
  return client;
}

std::unique_ptr<RouteClient> RouteTest::open_as_agent(const pb::OpenRoute& request, const std::string& from,
                                                      const std::string& to) {
  auto client = std::make_unique<RouteClient>();
  const net::Endpoint endpoint{"127.0.0.1", static_cast<std::uint16_t>(members.at(to).report.peer_port())};
  const auto call = net::connect_to_agent(loop, endpoint, to, certify({from}), [&](auto made) {
    client->start(edges.adopt_called(std::move(made.value()), to), request);
  });
  await([&] { return client->connection != nullptr; });
  return client;
}

pb::Upward::Loss RouteTest::await_loss(RouteClient& client, std::uint32_t slot) {
  await([&] { return client.losses.contains(slot); });
  return client.losses.at(slot);
}

}  // namespace allot::agent
