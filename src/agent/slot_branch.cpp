// A route's way to one slot on this node.

#include "agent/branch.h"

namespace allot::agent {
namespace {

constexpr std::chrono::seconds kMeasurePatience{10};

class SlotBranch final : public Branch {
 public:
  SlotBranch(Trunk& trunk, net::EventLoop& loop, Node& node, std::shared_ptr<const RoutePlan> plan,
             const pb::OpenRoute::End& end)
      : Branch(trunk),
        node_(node),
        plan_(std::move(plan)),
        end_(end),
        ref_(plan_->slot(end.slot()).ref()),
        right_(plan_->grant.right()),
        patience_(loop) {
    add_slot(end.slot());
  }

  void start() override {
    if (!node_.attempts().knows(ref_)) {
      const Attempts::Identity& self = node_.attempts().identity();
      auto order = order_for(plan_->open, plan_->grant, end_.slot(), self.boot_id, self.generation);
      if (!order) return lose_all(order.error());
      node_.attempts().start(std::move(*order));
    }
    watch_ = node_.watch(ref_, std::bind_front(&SlotBranch::look, this));
    if (right_ == pb::Grant::MEASURE) {
      node_.attempts().measure(ref_);
      patience_.start(kMeasurePatience,
                      [this] { lose_all({fmt::format("the step on {} does not answer", node_.name())}); });
    }
    look({});
  }

 private:
  void look(const pb::StepOutcome& news) {
    if (report_end()) return;
    if (right_ != pb::Grant::MEASURE) return connect();
    if (!news.has_usage()) return;
    pb::Upward answer;
    answer.set_slot(end_.slot());
    *answer.mutable_usage() = news.usage();
    conclude({end_.slot()}, answer.SerializeAsString());
  }

  bool report_end() {
    const pb::StepResult* const result = node_.attempts().result_of(ref_);
    if (result != nullptr) lose_all({fmt::format("the step has ended on {}", node_.name()), true}, result);
    return result != nullptr;
  }

  void connect() {
    auto connection = node_.connect_to_tasks(ref_);
    if (!connection) return lose_all({fmt::format("on {}: {}", node_.name(), connection.error().message)});
    if (!*connection) return;  // News will come.
    pb::Downward first;
    first.set_slot(end_.slot());
    first.set_right(right_);
    pb::OpenRoute& open = *first.mutable_open();
    open.set_version(plan_->open.version());
    *open.add_ends() = end_;
    if (plan_->open.has_window_bytes()) open.set_window_bytes(plan_->open.window_bytes());
    attach(std::move(*connection), first);
  }

  void take_frame(std::string_view frame) override { pass_up(frame); }

  void take_close(const Error& /*cause*/) override {
    if (!report_end()) lose_all({fmt::format("the step on {} has closed the route", node_.name())});
  }

  void stop_seeking() override {
    watch_.reset();
    patience_.cancel();
    plan_.reset();
  }

  Node& node_;
  std::shared_ptr<const RoutePlan> plan_;
  pb::OpenRoute::End end_;
  pb::StepRef ref_;
  pb::Grant::Right right_;
  std::shared_ptr<Node::Watcher> watch_;
  net::Timer patience_;
};

}  // namespace

std::unique_ptr<Branch> branch_to_slot(Branch::Trunk& trunk, net::EventLoop& loop, Node& node,
                                       std::shared_ptr<const RoutePlan> plan, const pb::OpenRoute::End& end) {
  return std::make_unique<SlotBranch>(trunk, loop, node, std::move(plan), end);
}

}  // namespace allot::agent
