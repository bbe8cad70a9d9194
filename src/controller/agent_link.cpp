#include "controller/agent_link.h"

#include <iterator>

#include "base/limits.h"
#include "model/wire_writing.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostQueuedForOrders = 4 * limits::kMiB;
constexpr Duration kDrainDelay{2};
constexpr Duration kLookupRetryDelay{1000};

constexpr std::size_t kUsualRestOfALaunch = 4096;

using model::append_field;
using model::append_flag;

JobKey job_of(const AgentLink::Order& order) {
  if (const auto* launch = std::get_if<core::LaunchEffect>(&order)) return launch->job;
  if (const auto* forget = std::get_if<core::Forget>(&order)) return forget->job;
  return JobKey{std::get<pb::Control>(order).ref().job_key()};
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

void AgentLink::order(Order&& order) {
  if (orders_.empty() && connection_->queued_bytes() <= kMostQueuedForOrders)
    return carry_out(std::move(order));
  orders_.push_back(std::move(order));
  if (!is_paused_) pump();
}

// A parked job keeps its entry, for the look-up that is under way.
void AgentLink::forget_orders() {
  orders_.clear();
  for (auto& [job, held] : parked_) held.clear();
}

void AgentLink::pump() {
  for (; !orders_.empty() && connection_->queued_bytes() <= kMostQueuedForOrders; orders_.pop_front())
    carry_out(std::move(orders_.front()));
  is_paused_ = !orders_.empty();
  if (is_paused_) pause_.start(kDrainDelay, [this] { pump(); });
}

void AgentLink::carry_out(Order&& order) {
  const JobKey job = job_of(order);
  if (const auto parked = parked_.find(job); parked != parked_.end())
    return parked->second.push_back(std::move(order));
  const auto* effect = std::get_if<core::LaunchEffect>(&order);
  if (effect == nullptr) {
    const auto* forget = std::get_if<core::Forget>(&order);
    pb::ControllerMessage message;
    *message.mutable_control() =
        forget != nullptr ? forget->control() : std::get<pb::Control>(std::move(order));
    return send(message);
  }
  const Uid uid = effect->uid;
  const Gid gid = effect->gid;
  if (const auto account = directory_.cached(uid, gid)) return launch(*effect, *account);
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

void AgentLink::launch(const core::LaunchEffect& effect, const Account& account) {
  if (!account.user.has_name()) {
    pb::StepReport report;
    *report.mutable_ref() = effect.decoded().ref();
    report.mutable_result()->set_launch_error(
        fmt::format("uid {} no longer has an account", account.user.uid()));
    return on_launch_failed_(effect.node, report);
  }
  const auto is_kept = [&](const auto& content, auto& last) {
    return content && keeps_content_ && std::exchange(last, content) == content && !content->empty();
  };
  const bool is_same_script = is_kept(effect.script, last_script_);
  const bool is_same_environment = is_kept(effect.environment, last_environment_);

  // Encoded fields merge when they are joined.
  std::string fields;
  fields.reserve(effect.encoded.size() + kUsualRestOfALaunch);
  fields += effect.encoded;
  append_field(fields, pb::Launch::kUserFieldNumber, account.encoded_user);
  if (effect.script && !is_same_script) append_field(fields, pb::Launch::kScriptFieldNumber, *effect.script);
  if (effect.environment && !is_same_environment)
    append_field(fields, pb::Launch::kEnvironmentFieldNumber, *effect.environment);
  if (is_same_script) append_flag(fields, pb::Launch::kSameScriptFieldNumber);
  if (is_same_environment) append_flag(fields, pb::Launch::kSameEnvironmentFieldNumber);
  std::string frame;
  append_field(frame, pb::ControllerMessage::kLaunchFieldNumber, fields);
  connection_->send(frame);
}

}  // namespace allot::controller
