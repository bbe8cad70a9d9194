#pragma once

#include <map>
#include <set>

#include "unit/agent/fixture.h"

namespace allot::agent {

// One route, from the client's side.
struct RouteClient {
  std::unique_ptr<net::Connection> connection;
  bool acknowledges = true;
  bool is_closed = false;
  std::set<std::uint32_t> reached;
  std::map<std::uint32_t, std::string> output;
  std::map<std::uint32_t, std::uint64_t> received;
  std::map<std::uint32_t, pb::StepResult> finished;
  std::map<std::uint32_t, pb::StepResult> usage;
  std::map<std::uint32_t, pb::Upward::Loss> losses;
  std::string refusal;  // The cause of a loss that names no slot.

  void start(std::unique_ptr<net::Connection> taken, const pb::OpenRoute& open);
  void send(const pb::Downward& message) const { connection->send(message.SerializeAsString()); }
  void acknowledge(std::uint32_t slot) const;
  void take(std::string_view frame);
};

// Several real agents, joined by TLS to each other and to a controller that the test plays. `login` only
// relays.
class RouteTest : public AgentTest {
 protected:
  struct Member {
    std::unique_ptr<Agent> agent;
    std::unique_ptr<net::Connection> link;
    pb::NodeReport report;
    int registrations = 0;
    std::optional<pb::StepResult> result;
  };

  RouteTest();

  void start_members(const std::vector<std::string>& names);                 // Or restarts them.
  void tell(const std::string& name, const pb::ControllerMessage& message);  // Returns once it has acted.

  // For one task in each slot, presented by this process at `login`.
  pb::Grant grant_for(const std::vector<std::string>& nodes) const;
  pb::OpenRoute opening(const pb::Grant& grant, const std::string& commands) const;

  std::unique_ptr<RouteClient> open(const pb::OpenRoute& request, const std::string& at = "login");
  std::unique_ptr<RouteClient> open_as_agent(const pb::OpenRoute& request, const std::string& from,
                                             const std::string& to);
  pb::Upward::Loss await_loss(RouteClient& client, std::uint32_t slot = 0);

  std::shared_ptr<net::TlsIdentity> controller = certify({"head", model::CertificateRole::controller});
  std::map<std::string, Member> members;
  Edges edges{loop, std::chrono::seconds{5}, 1};  // For a client that plays an agent.

 private:
  void take_agent(std::unique_ptr<net::Connection> connection, const model::Peer& peer);

  std::unique_ptr<net::Listener> listener_;
};

}  // namespace allot::agent
