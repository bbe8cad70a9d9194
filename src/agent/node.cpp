#include "agent/node.h"

#include <algorithm>
#include <csignal>

#include "agent/hardware.h"
#include "base/log.h"
#include "model/step.h"

namespace allot::agent {
namespace {

bool is_extern(const pb::StepRef& ref) { return ref.step() == model::kExternStep; }
bool is_slot(const pb::StepRef& ref) { return ref.has_step() && !is_extern(ref); }

}  // namespace

Node::Node(net::EventLoop& loop, const ControllerClock& clock, NodeSettings settings, step::Spool spool)
    : loop_(loop),
      clock_(clock),
      settings_(std::move(settings)),
      handlers_{[](const pb::AgentMessage& /*message*/) {}, [] {}},
      spool_(std::move(spool)),
      pool_(loop, spool_, settings_.step_program,
            {std::bind_front(&Node::take_outcome, this), std::bind_front(&Node::take_disconnect, this)}),
      upkeep_(loop, clock, spool_.path(),
              {settings_.name, settings_.job_socket, [this] { return has_jobs(); }},
              [this](const pb::NodeFaults& faults) {
                pb::AgentMessage message;
                *message.mutable_faults() = faults;
                handlers_.tell_controller(message);
              }),
      retry_timer_(loop) {}

Result<std::unique_ptr<Node>> Node::open(net::EventLoop& loop, const ControllerClock& clock,
                                         NodeSettings settings, Handlers handlers) {
  ALLOT_ASSIGN(step::Spool spool, step::Spool::open(settings.spool_dir));
  auto node = std::make_unique<Node>(loop, clock, std::move(settings), std::move(spool));
  ALLOT_TRY(node->resume_from_spool());
  node->handlers_ = std::move(handlers);
  return node;
}

pb::NodeReport Node::report() const {
  pb::NodeReport report;
  report.set_name(settings_.name);
  report.set_boot_id(boot_id_);
  report.set_generation(raw(generation_));
  *report.mutable_hardware() = measure_hardware(started_);
  *report.mutable_load() = measure_load();
  if (upkeep_.faults()) *report.mutable_faults() = *upkeep_.faults();
  for (const auto& [name, attempt] : attempts_) *report.add_steps() = report_on(attempt);
  return report;
}

void Node::adopt(const pb::Welcome& welcome) {
  const bool is_first = !upkeep_.surroundings();
  upkeep_.adopt(welcome);
  if (!is_first) return;
  recover_unattended();
  pool_.keep_ready();  // Not before, for the agent may just have moved to another cgroup.
}

Result<> Node::launch(pb::Launch launch) {
  if (launch.node() != settings_.name) return fail("it is for node {}", launch.node());
  if (launch.boot_id() != boot_id_)
    return fail("it is for boot {}, and this is {}", launch.boot_id(), boot_id_);
  pb::StepOrder order;
  *order.mutable_launch() = std::move(launch);
  start(std::move(order));
  return {};
}

void Node::start(pb::StepOrder order) {
  const pb::StepRef& ref = order.launch().ref();
  if (knows(ref)) return;
  Attempt& attempt = attempts_[step::claim_name(ref)];
  *attempt.report.mutable_ref() = ref;

  const auto step = upkeep_.check_confinement().and_then([this] { return pool_.acquire(); });
  if (!step) return end(attempt, step::node_fault(step.error().message));
  assign(attempt, *step);
  order.mutable_launch()->add_variables("ALLOT_SOCKET=" + settings_.job_socket);
  *order.mutable_surroundings() = *upkeep_.surroundings();
  send(attempt, std::move(order));
}

void Node::control(const pb::Control& control) {
  const std::string name = step::claim_name(control.ref());
  const auto entry = attempts_.find(name);
  if (entry == attempts_.end()) {
    if (control.verb() != pb::Control::TERMINATE) return;
    Attempt& unknown = attempts_[name];  // Remembered, so that a late launch cannot start it after all.
    *unknown.report.mutable_ref() = control.ref();
    if (!control.ref().has_step()) return end_as_lost(unknown);
    pb::StepResult never_started;  // Its client may never have come, which is no fault of this node's.
    never_started.set_interrupted(true);
    never_started.set_signal(SIGTERM);
    return end(unknown, std::move(never_started));
  }
  const Attempt& attempt = entry->second;
  if (attempt.report.has_result()) {
    if (control.verb() == pb::Control::FORGET) forget(attempt);
    return;
  }
  pb::StepOrder order;
  *order.mutable_control() = control;
  send(attempt, std::move(order));
}

bool Node::knows(const pb::StepRef& ref) const {
  const std::string name = step::claim_name(ref);
  return attempts_.contains(name) || retired_.find(name) != nullptr;
}

const pb::StepResult* Node::result_of(const pb::StepRef& ref) const {
  const std::string name = step::claim_name(ref);
  const auto entry = attempts_.find(name);
  if (entry == attempts_.end()) return retired_.find(name);
  return entry->second.report.has_result() ? &entry->second.report.result() : nullptr;
}

std::shared_ptr<Node::Watcher> Node::watch(const pb::StepRef& ref, Watcher watcher) {
  auto held = std::make_shared<Watcher>(std::move(watcher));
  if (const auto entry = attempts_.find(step::claim_name(ref)); entry != attempts_.end()) {
    std::erase_if(entry->second.watchers, [](const auto& earlier) { return earlier.expired(); });
    entry->second.watchers.push_back(held);
  }
  return held;
}

void Node::measure(const pb::StepRef& ref) {
  const auto entry = attempts_.find(step::claim_name(ref));
  if (entry == attempts_.end() || entry->second.report.has_result() || entry->second.being_swept) return;
  pb::StepOrder order;
  *order.mutable_measure() = ref;
  send(entry->second, std::move(order));
}

Result<std::unique_ptr<net::Connection>> Node::connect_to_tasks(const pb::StepRef& ref) const {
  if (!is_slot(ref)) return fail("only steps of tasks take routes");
  const auto entry = attempts_.find(step::claim_name(ref));
  if (entry == attempts_.end() || !entry->second.is_ready) return nullptr;
  ALLOT_ASSIGN(Fd socket, spool_.connect_to_routes(entry->second.step));
  return socket ? net::adopt_socket(loop_, std::move(socket)) : nullptr;
}

void Node::assign(Attempt& attempt, const std::string& step) {
  attempt.step = step;
  by_step_[step] = &attempt;
}

Node::Attempt* Node::unassign(const std::string& step) {
  const auto entry = by_step_.extract(step);
  if (!entry) return nullptr;
  entry.mapped()->step.clear();
  entry.mapped()->is_ready = false;
  return entry.mapped();
}

void Node::send(const Attempt& attempt, pb::StepOrder order) {
  order.set_version(step::kStepVersion);
  order.set_generation(raw(generation_));
  pool_.send(attempt.step, order);
}

void Node::end(Attempt& attempt, pb::StepResult result) {
  if (result.has_launch_error()) {
    log::warning("attempt {} did not start: {}", step::claim_name(attempt.report.ref()),
                 result.launch_error());
  }
  if (!result.has_ended_ms()) result.set_ended_ms(to_ms(wall_clock()));
  *attempt.report.mutable_result() = std::move(result);
  pb::AgentMessage message;
  message.mutable_step_ended()->set_node(settings_.name);
  *message.mutable_step_ended()->mutable_report() = report_on(attempt);
  handlers_.tell_controller(message);
  upkeep_.clear_step_fault(step::claim_name(attempt.report.ref()));
  tell_watchers(attempt, {});
}

void Node::end_as_lost(Attempt& attempt) {
  pb::StepResult result;
  result.set_lost(true);
  end(attempt, std::move(result));
}

void Node::forget(const Attempt& attempt) {
  if (const auto removed = spool_.remove_claim(attempt.report.ref()); !removed) {
    log::error("cannot remove a claim: {}", removed.error().message);
  }
  pool_.dismiss(attempt.step);
  by_step_.erase(attempt.step);
  const std::string name = step::claim_name(attempt.report.ref());
  if (is_slot(attempt.report.ref())) retired_.add(name, attempt.report.result(), clock_.now());
  attempts_.erase(name);
}

void Node::take_outcome(const std::string& step, const pb::StepOutcome& outcome) {
  const auto entry = by_step_.find(step);
  if (entry == by_step_.end()) return;
  Attempt* const attempt = entry->second;
  const auto name = [&] { return step::claim_name(attempt->report.ref()); };
  if (outcome.has_warning()) log::warning("attempt {}: {}", name(), outcome.warning());
  if (!outcome.has_result()) return take_news(*attempt, outcome);
  unassign(step);
  if (outcome.held()) {
    log::warning("attempt {}: {} would not take its result, so its step holds it", name(), spool_.path());
    assign(*attempt, step);
  } else if (outcome.result().has_launch_error()) {
    pool_.dismiss(step);  // The fault may be the step's own.
  } else {
    pool_.release(step);
  }
  end(*attempt, outcome.result());
}

void Node::take_news(Attempt& attempt, const pb::StepOutcome& news) {
  if (news.has_fault()) upkeep_.set_step_fault(step::claim_name(attempt.report.ref()), news.fault());
  if (news.is_ready()) become_ready(attempt);
  tell_watchers(attempt, news);
}

void Node::become_ready(Attempt& attempt) {
  attempt.is_ready = true;
  if (!is_extern(attempt.report.ref()) || attempt.report.is_ready()) return;
  attempt.report.set_is_ready(true);
  pb::AgentMessage message;
  message.mutable_step_ready()->set_node(settings_.name);
  *message.mutable_step_ready()->mutable_report() = attempt.report;
  handlers_.tell_controller(message);
}

void Node::tell_watchers(const Attempt& attempt, const pb::StepOutcome& news) {
  for (const auto& weak : attempt.watchers) {
    if (const auto watcher = weak.lock()) (*watcher)(news);
  }
}

// With its time by the controller's clock.
pb::StepReport Node::report_on(const Attempt& attempt) const {
  pb::StepReport report = attempt.report;
  if (report.has_result())
    report.mutable_result()->set_ended_ms(report.result().ended_ms() - clock_.skew().count());
  return report;
}

bool Node::has_jobs() const {
  return std::ranges::any_of(attempts_, [](const auto& entry) { return !entry.second.report.has_result(); });
}

}  // namespace allot::agent
