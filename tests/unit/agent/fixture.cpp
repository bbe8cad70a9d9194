#include "unit/agent/fixture.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <stdexcept>

#include "base/log.h"
#include "base/text.h"
#include "step/system.h"

namespace allot::agent {

using namespace std::chrono_literals;

AgentTest::AgentTest()
    : authority(cert::Authority::create(scratch.path("tls"), std::chrono::days{1}).value()),
      settings{.socket = scratch.path("run/agent.sock"),
               .node = NodeSettings{"n1", scratch.path("spool"), STEP_PROGRAM, "/for/jobs.sock"},
               .identity = certify({"n1"}),
               .listen = net::Endpoint{"127.0.0.1", 0}} {
  std::signal(SIGCHLD, SIG_IGN);
  log::set_level(log::Level::error);
}

AgentTest::~AgentTest() = default;

void AgentTest::await(const std::function<bool()>& condition) {
  const auto give_up = step::Clock::now() + 60s;
  net::Timer pause(loop);
  while (!condition()) {
    if (step::Clock::now() > give_up)
      throw std::runtime_error("waited in vain; output: " + scratch.text("out"));
    pause.start(2ms, [this] { loop.stop(); });
    loop.run();
  }
}

void AgentTest::start_agent() {
  agent = Agent::start(loop, settings, {std::bind_front(&AgentTest::take_call, this)}).value();
  if (accepting) await_registration();
}

void AgentTest::stop_agent() {
  agent.reset();
  link.reset();
  results.clear();
}

void AgentTest::await_registration() {
  await([this, before = registrations] { return registrations > before; });
}

void AgentTest::settle() {
  pb::ControllerMessage message;
  message.mutable_resync();
  send(message);
  await_registration();
}

std::unique_ptr<net::Pending> AgentTest::take_call(const ControllerLink::Dialled& dialled) {
  struct Call : net::Pending {
    explicit Call(net::EventLoop& on) : timer(on) {}
    net::Timer timer;
  };
  auto call = std::make_unique<Call>(loop);
  call->timer.start(0ms, [this, dialled] {
    if (!accepting) return dialled(fail("nobody is there"));
    std::array<int, 2> ends{};
    ALLOT_ASSERT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
    link = net::adopt_socket(loop, Fd(ends[0]));
    link->start({.on_frame = std::bind_front(&AgentTest::take_message, this)});
    dialled(net::adopt_socket(loop, Fd(ends[1])));
  });
  return call;
}

void AgentTest::take_message(std::string_view frame) {
  pb::AgentMessage message;
  ASSERT_TRUE(step::parse_message(frame, message));
  const auto note = [this](const pb::StepReport& report) {
    if (report.has_result()) results[report.ref().job_key()] = report.result();
  };
  pb::ControllerMessage answer;
  if (message.has_registration()) {
    ++registrations;
    keeps_content = message.registration().keeps_content();
    for (const pb::NodeReport& node : message.registration().nodes()) registered = node;
    for (const pb::StepReport& report : registered.steps()) note(report);
    answer.mutable_welcome()->set_epoch(epoch);
    answer.mutable_welcome()->set_heartbeat_ms(heartbeat_ms);
    answer.mutable_welcome()->set_now_ms(to_ms(wall_clock() + controller_lead));
    *answer.mutable_welcome()->mutable_policy() = policy;
    send(answer);
  } else if (message.has_heartbeat() && answering_heartbeats) {
    answer.mutable_heartbeat()->set_now_ms(to_ms(wall_clock() + controller_lead));
    send(answer);
  }
  if (message.has_step_ended()) note(message.step_ended().report());
  if (message.has_faults()) faults = message.faults();
  if (message.has_step_ready()) readied.push_back(message.step_ready().report());
  if (message.has_relay()) relayed.push_back(message.relay());
  if (message.has_abandon_stream()) abandoned.push_back(message.abandon_stream());
}

void AgentTest::send(const pb::ControllerMessage& message) { link->send(message.SerializeAsString()); }

pb::Launch AgentTest::job(std::uint32_t id, const std::string& commands) const {
  pb::Launch made = scratch.launch(id, commands);
  made.set_epoch(epoch);
  made.set_boot_id(registered.boot_id());
  return made;
}

void AgentTest::launch(const pb::Launch& launch) {
  pb::ControllerMessage message;
  *message.mutable_launch() = launch;
  send(message);
}

void AgentTest::control(std::uint32_t id, pb::Control::Verb verb, pb::Control details) {
  details.mutable_ref()->set_job_key(id);
  details.set_verb(verb);
  pb::ControllerMessage message;
  *message.mutable_control() = std::move(details);
  send(message);
}

pb::StepResult AgentTest::await_result(std::uint32_t id) {
  await([&] { return results.contains(id); });
  return results.at(id);
}

pb::StepResult AgentTest::run(const pb::Launch& launch) {
  this->launch(launch);
  return await_result(launch.job_id());
}

std::shared_ptr<net::TlsIdentity> AgentTest::certify(const model::Peer& holder) const {
  return net::TlsIdentity::load(authority.issue(holder, std::chrono::days{1}).value()).value();
}

void AgentTest::touch(const std::string& name) const {
  const Fd file(creat(scratch.path(name).c_str(), 0644));
}

pid_t AgentTest::await_pid(const std::string& name) {
  await([&] { return scratch.text(name).ends_with('\n'); });
  return parse_number<pid_t>(trim(scratch.text(name))).value();
}

char AgentTest::state_of(pid_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/stat", pid), limits::kMiB).value_or(") Z");
  const char state = status.at(status.rfind(')') + 2);
  return state == 'Z' || state == 'X' ? '\0' : state;
}

}  // namespace allot::agent
