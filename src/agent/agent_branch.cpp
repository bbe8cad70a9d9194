// A route's way to another agent, and through that to a subtree of nodes.

#include "agent/branch.h"
#include "step/system.h"

namespace allot::agent {
namespace {

// A Loss has no slot beside it, so it opens with its own tag. Looking at that spares parsing the tasks'
// output.
bool may_be_loss(std::string_view frame) {
  constexpr char kLengthDelimited = 2;
  return frame.starts_with(char{pb::Upward::kLossFieldNumber << 3 | kLengthDelimited});
}

class AgentBranch final : public Branch {
 public:
  AgentBranch(Trunk& trunk, net::EventLoop& loop, std::shared_ptr<net::TlsIdentity> identity, Edges& edges,
              std::shared_ptr<const RoutePlan> plan, std::vector<RouteEnds> nodes)
      : Branch(trunk),
        loop_(loop),
        identity_(std::move(identity)),
        edges_(edges),
        plan_(std::move(plan)),
        nodes_(std::move(nodes)),
        is_measuring_(plan_->grant.right() == pb::Grant::MEASURE) {
    for (const RouteEnds& ends : nodes_) {
      for (const pb::OpenRoute::End& end : ends) add_slot(end.slot());
    }
  }

  void start() override {
    while (!is_closed()) {
      head_ = head_slot().share().node();
      if (auto edge = edges_.reuse(head_and_address())) return take_edge(std::move(edge));
      const auto endpoint = net::parse_endpoint(head_slot().address(), 0);
      if (endpoint) {
        call_ = net::connect_to_agent(loop_, *endpoint, head_, identity_,
                                      std::bind_front(&AgentBranch::take_answer, this));
        return;
      }
      lose_head(endpoint.error());
    }
  }

 private:
  const pb::Grant::Slot& head_slot() const { return plan_->slot(nodes_.front().front().slot()); }
  std::string head_and_address() const { return fmt::format("{} {}", head_, head_slot().address()); }

  void take_answer(Result<std::unique_ptr<net::Connection>> answer) {
    const Result<> reached = answer.and_then([this](const auto& made) { return edges_.check(*made); });
    if (!reached) {
      lose_head(reached.error());
      return start();
    }
    take_edge(edges_.adopt_called(std::move(*answer), head_and_address()));
  }

  void take_edge(Edges::Edge edge) {
    pb::Downward first;
    *first.mutable_open() = plan_->open;
    for (const RouteEnds& ends : nodes_) first.mutable_open()->mutable_ends()->Add(ends.begin(), ends.end());
    attach(std::move(edge), first);
  }

  void lose_head(const Error& cause) {
    std::vector<std::uint32_t> slots;
    for (const pb::OpenRoute::End& end : nodes_.front()) slots.push_back(end.slot());
    nodes_.erase(nodes_.begin());
    lose(slots, {fmt::format("cannot reach the agent of {}: {}", head_, cause.message)});
  }

  void take_frame(std::string_view frame) override {
    if (!is_measuring_ && !may_be_loss(frame)) return pass_up(frame);
    pb::Upward message;
    if (!step::parse_message(frame, message))
      return take_close({Fault::other, "it sent an unreadable message"});
    if (message.has_usage()) return conclude({message.slot()}, frame);
    conclude({message.loss().slots().begin(), message.loss().slots().end()}, frame);
  }

  void take_close(const Error& cause) override {
    lose_all({fmt::format("lost the agent of {}: {}", head_, cause.message)});
  }

  void stop_seeking() override {
    call_.reset();
    plan_.reset();
    nodes_ = {};
  }

  net::EventLoop& loop_;
  std::shared_ptr<net::TlsIdentity> identity_;
  Edges& edges_;
  std::shared_ptr<const RoutePlan> plan_;
  std::vector<RouteEnds> nodes_;
  bool is_measuring_;
  std::string head_;
  std::unique_ptr<net::Pending> call_;
};

}  // namespace

std::unique_ptr<Branch> branch_to_agents(Branch::Trunk& trunk, net::EventLoop& loop,
                                         std::shared_ptr<net::TlsIdentity> identity, Edges& edges,
                                         std::shared_ptr<const RoutePlan> plan,
                                         std::vector<RouteEnds> nodes) {
  return std::make_unique<AgentBranch>(trunk, loop, std::move(identity), edges, std::move(plan),
                                       std::move(nodes));
}

}  // namespace allot::agent
