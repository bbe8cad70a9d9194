#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "agent/edges.h"
#include "agent/grants.h"
#include "agent/node.h"

namespace allot::agent {

// What a route was opened with, once that is checked. Branches let go of it when they are connected.
struct RoutePlan {
  pb::OpenRoute open;  // Without its ends, which are shared out among the branches.
  pb::Grant grant;

  const pb::Grant::Slot& slot(std::uint32_t index) const { return grant.slots(static_cast<int>(index)); }
};

using RouteEnds = std::vector<pb::OpenRoute::End>;

std::string loss_frame(const std::vector<std::uint32_t>& slots, const Setback& setback,
                       const pb::StepResult* result = nullptr);

// One way down from a route, to a slot on this node or to another agent and the nodes below that. It reports
// each of its slots lost at most once, and is closed when none is left.
class Branch {
 public:
  // The route. None of these may destroy the branch.
  class Trunk {
   public:
    virtual ~Trunk() = default;
    virtual void pass_up(Branch& from, std::string_view frame) = 0;
    virtual void take_relief() = 0;  // A branch has drained or closed.
  };

  explicit Branch(Trunk& trunk) : trunk_(trunk) {}
  virtual ~Branch() = default;

  virtual void start() = 0;

  bool leads_to(std::uint32_t slot) const { return slots_.contains(slot); }
  bool is_closed() const { return slots_.empty(); }
  std::size_t queued_bytes() const;

  void send(std::string_view frame);  // It waits, if need be, until there is a connection.
  void pause();
  void resume();

  void finish();  // Delivers what was sent, and closes.
  void lose_all(const Setback& setback, const pb::StepResult* result = nullptr);

 protected:
  void add_slot(std::uint32_t slot) { slots_.insert(slot); }
  void lose(const std::vector<std::uint32_t>& slots, const Setback& setback,
            const pb::StepResult* result = nullptr);

  // Passes up the last that will be heard of these slots.
  void conclude(const std::vector<std::uint32_t>& slots, std::string_view frame);

  void attach(std::unique_ptr<net::Connection> connection, const pb::Downward& open);
  void pass_up(std::string_view frame) { trunk_.pass_up(*this, frame); }

  virtual void take_frame(std::string_view frame) = 0;
  virtual void take_close(const Error& cause) = 0;
  virtual void stop_seeking() = 0;  // It is connected or closed.

 private:
  Trunk& trunk_;
  std::set<std::uint32_t> slots_;
  std::unique_ptr<net::Connection> connection_;
  std::string backlog_;  // Frames, each behind its length.
  bool is_finishing_ = false;
};

// Starts the slot if it is new and the plan allows that.
std::unique_ptr<Branch> branch_to_slot(Branch::Trunk& trunk, net::EventLoop& loop, Node& node,
                                       std::shared_ptr<const RoutePlan> plan, const pb::OpenRoute::End& end);

// Calls the agent of the first node, and leaves the other nodes to it. If that one cannot be reached, its
// slots alone are lost and the next is called. Each element of `nodes` has the ends on one node.
std::unique_ptr<Branch> branch_to_agents(Branch::Trunk& trunk, net::EventLoop& loop,
                                         std::shared_ptr<net::TlsIdentity> identity, Edges& edges,
                                         std::shared_ptr<const RoutePlan> plan, std::vector<RouteEnds> nodes);

}  // namespace allot::agent
