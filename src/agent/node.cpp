#include "agent/node.h"

#include "agent/hardware.h"
#include "base/log.h"

namespace allot::agent {
namespace {

constexpr std::chrono::seconds kRecoveryPause{1};

}  // namespace

Node::Node(net::EventLoop& loop, const ControllerClock& clock, NodeSettings settings, step::Spool spool,
           Attempts::Identity identity)
    : loop_(loop),
      clock_(clock),
      settings_(std::move(settings)),
      handlers_{[](const pb::AgentMessage& /*message*/) {}, [] {}},
      spool_(std::move(spool)),
      attempts_(*this, std::move(identity)),
      pool_(loop, spool_, settings_.step_program,
            {std::bind_front(&Attempts::take_outcome, &attempts_),
             std::bind_front(&Attempts::take_disconnect, &attempts_)}),
      upkeep_(loop, clock, spool_.path(),
              {settings_.name, settings_.job_socket, [this] { return attempts_.has_jobs(); }},
              [this](const pb::NodeFaults& faults) {
                pb::AgentMessage message;
                *message.mutable_faults() = faults;
                handlers_.tell_controller(message);
              }),
      retry_timer_(loop) {}

Result<std::unique_ptr<Node>> Node::open(net::EventLoop& loop, const ControllerClock& clock,
                                         NodeSettings settings, Handlers handlers) {
  ALLOT_ASSIGN(step::Spool spool, step::Spool::open(settings.spool_dir));
  ALLOT_ASSIGN(const step::Generation generation, spool.take_over());
  ALLOT_ASSIGN(const std::string kernel_boot_id, step::kernel_boot_id());
  ALLOT_ASSIGN(const std::string spool_id, spool.identity());
  ALLOT_ASSIGN(const auto earlier_steps, spool.steps());
  Attempts::Identity identity{settings.name, kernel_boot_id, fmt::format("{}/{}", kernel_boot_id, spool_id),
                              raw(generation)};
  auto node = std::make_unique<Node>(loop, clock, std::move(settings), std::move(spool), std::move(identity));
  ALLOT_TRY(node->attempts_.resume());
  for (const std::string& step : earlier_steps) {
    if (!node->attempts_.uses_step(step)) node->spool_.remove_step(step);
  }
  node->handlers_ = std::move(handlers);
  return node;
}

pb::NodeReport Node::report() {
  pb::NodeReport report = attempts_.report();
  *report.mutable_hardware() = measure_hardware(started_);
  *report.mutable_load() = measure_load();
  if (upkeep_.faults()) *report.mutable_faults() = *upkeep_.faults();
  return report;
}

void Node::adopt(const pb::Welcome& welcome) {
  const bool is_first = !has_policy();
  upkeep_.adopt(welcome);
  if (!is_first) return;
  attempts_.recover_unattended();
  pool_.keep_ready();  // Not before, for the agent may just have moved to another cgroup.
}

std::shared_ptr<Node::Watcher> Node::watch(const pb::StepRef& ref, Watcher watcher) {
  auto held = std::make_shared<Watcher>(std::move(watcher));
  if (!attempts_.is_listed(ref)) return held;
  auto& watchers = watchers_[step::claim_name(ref)];
  std::erase_if(watchers, [](const auto& earlier) { return earlier.expired(); });
  watchers.push_back(held);
  return held;
}

Result<std::unique_ptr<net::Connection>> Node::connect_to_tasks(const pb::StepRef& ref) const {
  if (!is_slot(ref)) return fail("only steps of tasks take routes");
  const std::string* const step = attempts_.ready_step_of(ref);
  if (step == nullptr) return nullptr;
  ALLOT_ASSIGN(Fd socket, spool_.connect_to_routes(*step));
  return socket ? net::adopt_socket(loop_, std::move(socket)) : nullptr;
}

Result<> Node::remove_claim(const pb::StepRef& ref) {
  watchers_.erase(step::claim_name(ref));
  return spool_.remove_claim(ref);
}

Result<std::string> Node::acquire_step(Purpose purpose) {
  if (purpose == Purpose::launch) ALLOT_TRY(upkeep_.check_confinement());
  return pool_.acquire();
}

Result<bool> Node::attach_step(const std::string& step) {
  ALLOT_ASSIGN(Fd socket, spool_.connect_to_step(step));
  if (!socket) return false;
  pool_.attach(step, std::move(socket));
  return true;
}

void Node::order_step(const std::string& step, pb::StepOrder order) {
  if (order.has_launch()) order.mutable_launch()->add_variables("ALLOT_SOCKET=" + settings_.job_socket);
  if (order.has_launch() || order.has_sweep()) *order.mutable_surroundings() = *upkeep_.surroundings();
  pool_.send(step, order);
}

void Node::let_go_of_step(const std::string& step, Fate fate) {
  switch (fate) {
    case Fate::reuse: return pool_.release(step);
    case Fate::dismiss: return pool_.dismiss(step);
    case Fate::dead: return spool_.remove_step(step);
  }
}

void Node::tell_watchers(const pb::StepRef& ref, const pb::StepOutcome& news) {
  const std::string name = step::claim_name(ref);
  if (news.has_fault()) upkeep_.set_step_fault(name, news.fault());
  if (attempts_.result_of(ref) != nullptr) upkeep_.clear_step_fault(name);
  const auto entry = watchers_.find(name);
  if (entry == watchers_.end()) return;
  for (const auto& weak : entry->second) {
    if (const auto watcher = weak.lock()) (*watcher)(news);
  }
}

void Node::write_log(log::Level level, const std::string& text) {
  if (log::enabled(level)) log::write(level, text);
}

void Node::recover_later() {
  retry_timer_.start(kRecoveryPause, [this] {
    attempts_.recover_unattended();
    handlers_.on_controls_missed();
  });
}

}  // namespace allot::agent
