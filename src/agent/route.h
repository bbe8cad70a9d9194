#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "agent/branch.h"
#include "agent/controller_link.h"
#include "agent/route_ledger.h"

namespace allot::agent {

// What an agent lends to its routes. All of it outlasts them.
struct RouteHost {
  net::EventLoop& loop;
  std::shared_ptr<net::TlsIdentity> identity;
  const ControllerLink& link;
  Node* node;  // Null for an agent that only relays.
  Edges edges;
  RouteLedger ledger;
  std::size_t tree_width = 1;
  Time last_refusal_logged;
};

// This agent's part of a route: one connection up, to the client or towards it, and branches down.
//
// When one side is slow to read, the route stops reading from the other.
class Route final : private Branch::Trunk {
 public:
  // `on_over` runs once, and must not destroy the route before it has returned.
  Route(RouteHost& host, std::unique_ptr<net::Connection> upstream, Presenter presenter,
        net::Callback on_over);

 private:
  void take_bytes(std::size_t count);
  void take_frame(std::string_view frame);
  void take_close();
  void take_drain();
  void open(pb::OpenRoute request);
  void refuse(const RouteEnds& ends, const Setback& setback);
  void grow_branches(const std::shared_ptr<const RoutePlan>& plan, const RouteEnds& ends);
  void pass_down(const pb::Downward& message, std::string_view frame);
  void settle();
  void break_off(const Setback& setback);

  void pass_up(Branch& from, std::string_view frame) override;
  void take_relief() override;

  RouteHost& host_;
  std::unique_ptr<net::Connection> upstream_;  // Null once closed.
  Presenter presenter_;
  net::Callback on_over_;
  RouteLedger::Entry entry_;
  net::Timer open_deadline_;
  bool is_open_ = false;
  std::size_t unframed_bytes_ = 0;
  std::weak_ptr<const RoutePlan> plan_;
  std::size_t plan_bytes_ = 0;
  std::vector<std::unique_ptr<Branch>> branches_;
};

}  // namespace allot::agent
