#pragma once

#include <list>
#include <memory>
#include <vector>

#include "agent/route.h"
#include "net/log_ration.h"

namespace allot::agent {

// Carries steps' launches, input and output. See proto/task.proto.
class Routes {
 public:
  Routes(net::EventLoop& loop, std::shared_ptr<net::TlsIdentity> identity, const ControllerLink& link,
         Node* node, const RouteLedger::Limits& limits);

  void set_tree_width(std::size_t width);
  Edges& edges() { return host_.edges; }

  void admit_client(std::unique_ptr<net::Connection> connection, net::Credentials caller);
  void admit_agent(std::unique_ptr<net::Connection> connection, const model::Peer& peer);

 private:
  using List = std::list<std::unique_ptr<Route>>;

  void admit(std::unique_ptr<net::Connection> connection, Presenter presenter);
  void sweep();

  RouteHost host_;
  std::size_t widest_tree_;
  List routes_;
  std::vector<List::iterator> over_;
  net::Timer sweep_timer_;
  net::LogRation refusals_{host_.loop, "revoked agents were refused"};
};

}  // namespace allot::agent
