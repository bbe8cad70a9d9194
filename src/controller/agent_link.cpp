#include "controller/agent_link.h"

#include "base/limits.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostQueuedForOrders = 4 * limits::kMiB;
constexpr Duration kDrainDelay{2};
constexpr Duration kLookupRetryDelay{1000};

}  // namespace

AgentLink::AgentLink(net::EventLoop& loop, Directory& directory, std::unique_ptr<net::Connection> connection,
                     model::Peer peer, OnLaunchFailed on_launch_failed)
    : directory_(directory),
      connection_(std::move(connection)),
      peer_(std::move(peer)),
      on_launch_failed_(std::move(on_launch_failed)),
      pause_(loop) {}

void AgentLink::order(Order order) {
  orders_.push_back(std::move(order));
  if (!is_paused_) pump();
}

void AgentLink::pump_after(Duration delay) {
  is_paused_ = true;
  pause_.start(delay, [this] { pump(); });
}

void AgentLink::pump() {
  for (is_paused_ = false; !orders_.empty(); orders_.pop_front()) {
    if (connection_->queued_bytes() > kMostQueuedForOrders) return pump_after(kDrainDelay);
    if (auto* control = std::get_if<pb::Control>(&orders_.front())) {
      pb::ControllerMessage message;
      *message.mutable_control() = std::move(*control);
      send(message);
      continue;
    }
    auto& effect = std::get<core::LaunchEffect>(orders_.front());
    const Uid uid{effect.launch.user().uid()};
    const Gid gid{effect.launch.user().gid()};
    if (const auto account = directory_.cached(uid, gid)) {
      launch(std::move(effect), *account);
      continue;
    }
    is_paused_ = true;
    return directory_.fetch(uid, gid, [weak = weak_from_this(), uid](const Directory::Lookup& lookup) {
      const auto link = weak.lock();
      if (!link) return;
      if (lookup) return link->pump();
      log::warning("a launch on {} waits for uid {}: {}", link->peer_.name, raw(uid), lookup.error().message);
      link->pump_after(kLookupRetryDelay);
    });
  }
}

void AgentLink::launch(core::LaunchEffect effect, const Account& account) {
  if (!account.user.has_name()) {
    pb::StepReport report;
    *report.mutable_ref() = effect.launch.ref();
    report.mutable_result()->set_launch_error(
        fmt::format("uid {} no longer has an account", account.user.uid()));
    return on_launch_failed_(effect.launch.node(), report);
  }
  pb::ControllerMessage message;
  pb::Launch& launch = *message.mutable_launch() = std::move(effect.launch);
  *launch.mutable_user() = account.user;
  launch.set_script(*effect.script);
  launch.set_environment(*effect.environment);
  send(message);
}

}  // namespace allot::controller
