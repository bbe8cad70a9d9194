#include "controller/agent_link.h"

#include <iterator>

#include "base/limits.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostQueuedForOrders = 4 * limits::kMiB;
constexpr Duration kDrainDelay{2};
constexpr Duration kLookupRetryDelay{1000};

JobKey job_of(const AgentLink::Order& order) {
  const auto* control = std::get_if<pb::Control>(&order);
  return JobKey{
      (control != nullptr ? control->ref() : std::get<core::LaunchEffect>(order).launch.ref()).job_key()};
}

}  // namespace

AgentLink::AgentLink(net::EventLoop& loop, Directory& directory, std::unique_ptr<net::Connection> connection,
                     model::Peer peer, OnLaunchFailed on_launch_failed)
    : directory_(directory),
      connection_(std::move(connection)),
      peer_(std::move(peer)),
      on_launch_failed_(std::move(on_launch_failed)),
      pause_(loop),
      retry_timer_(loop) {}

void AgentLink::order(Order order) {
  if (orders_.empty() && connection_->queued_bytes() <= kMostQueuedForOrders)
    return carry_out(std::move(order));
  orders_.push_back(std::move(order));
  if (!is_paused_) pump();
}

void AgentLink::pump() {
  for (; !orders_.empty() && connection_->queued_bytes() <= kMostQueuedForOrders; orders_.pop_front())
    carry_out(std::move(orders_.front()));
  is_paused_ = !orders_.empty();
  if (is_paused_) pause_.start(kDrainDelay, [this] { pump(); });
}

void AgentLink::carry_out(Order order) {
  const JobKey job = job_of(order);
  if (const auto parked = parked_.find(job); parked != parked_.end())
    return parked->second.push_back(std::move(order));
  if (auto* control = std::get_if<pb::Control>(&order)) {
    pb::ControllerMessage message;
    *message.mutable_control() = std::move(*control);
    return send(message);
  }
  auto& effect = std::get<core::LaunchEffect>(order);
  const Uid uid{effect.launch.user().uid()};
  const Gid gid{effect.launch.user().gid()};
  if (const auto account = directory_.cached(uid, gid)) return launch(std::move(effect), *account);
  parked_[job].push_back(std::move(order));
  await_account(job, uid, gid);
}

void AgentLink::await_account(JobKey job, Uid uid, Gid gid) {
  directory_.fetch(uid, gid, [weak = weak_from_this(), job, uid](const Directory::Lookup& lookup) {
    const auto link = weak.lock();
    if (!link) return;
    if (lookup) return link->unpark(job);
    link->retries_.push_back(job);
    if (link->retries_.size() > 1) return;
    log::warning("a launch on {} waits for uid {}: {}", link->peer_.name, raw(uid), lookup.error().message);
    link->retry_timer_.start(kLookupRetryDelay, [self = link.get()] {
      for (const JobKey waiting : std::exchange(self->retries_, {})) self->unpark(waiting);
    });
  });
}

// The job's later orders may be in the queue, so these go in front.
void AgentLink::unpark(JobKey job) {
  std::vector<Order> held = std::move(parked_.extract(job).mapped());
  orders_.insert(orders_.begin(), std::move_iterator(held.begin()), std::move_iterator(held.end()));
  if (!is_paused_) pump();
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
  const auto is_kept = [&](const auto& content, auto& last) {
    return keeps_content_ && std::exchange(last, content) == content && !content->empty();
  };
  if (effect.script)
    is_kept(effect.script, last_script_) ? launch.set_same_script(true) : launch.set_script(*effect.script);
  if (effect.environment) {
    is_kept(effect.environment, last_environment_) ? launch.set_same_environment(true)
                                                   : launch.set_environment(*effect.environment);
  }
  *launch.mutable_unknown_fields() = std::move(effect.particulars);  // They are written as they are.
  send(message);
}

}  // namespace allot::controller
