#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include <gmock/gmock.h>

#include "agent/agent.h"
#include "cert/authority.h"
#include "unit/step/scratch.h"

namespace allot::agent {

// A real agent with real steps, and a controller that the test plays.
class AgentTest : public testing::Test {
 protected:
  AgentTest();
  ~AgentTest() override;

  // Turns the loop until `condition` holds. Throws if it never does.
  void await(const std::function<bool()>& condition);

  void start_agent();  // Returns once it is registered.
  void stop_agent();
  void await_registration();
  void settle();  // Returns once the agent has acted on all that was sent.

  void send(const pb::ControllerMessage& message);
  pb::Launch job(std::uint32_t id, const std::string& commands) const;
  void launch(const pb::Launch& launch);
  void control(std::uint32_t id, pb::Control::Verb verb, pb::Control details = {});
  pb::StepResult await_result(std::uint32_t id);
  pb::StepResult run(const pb::Launch& launch);

  std::shared_ptr<net::TlsIdentity> certify(const model::Peer& holder) const;
  void touch(const std::string& name) const;
  pid_t await_pid(const std::string& name);  // That a job writes to a file.
  static char state_of(pid_t pid);           // As ps shows it, or 0 once the process is dead.

  step::Scratch scratch;
  cert::Authority authority;
  net::EventLoop loop;
  AgentSettings settings;
  std::unique_ptr<Agent> agent;

  bool accepting = true;
  bool answering_heartbeats = true;
  std::uint64_t epoch = 5;
  std::uint32_t heartbeat_ms = 600'000;
  pb::NodePolicy policy;
  Duration controller_lead{};  // How far its clock is ahead.
  std::unique_ptr<net::Connection> link;
  int registrations = 0;
  bool keeps_content = false;
  pb::NodeReport registered;
  std::map<std::uint64_t, pb::StepResult> results;
  std::optional<pb::NodeFaults> faults;
  std::vector<pb::StepReport> readied;
  std::vector<pb::Relay> relayed;
  std::vector<std::uint64_t> abandoned;

 private:
  std::unique_ptr<net::Pending> take_call(const ControllerLink::Dialled& dialled);
  void take_message(std::string_view frame);
};

// For scripts: waits until the test touches `go`, or has ended.
inline const std::string kAwaitGo = "while [ ! -e go ] && [ -e spool ]; do sleep 0.01; done";

}  // namespace allot::agent
