#include "agent/reconcile/attempts.h"

#include <algorithm>
#include <csignal>

#include "model/step.h"
#include "step/spool.h"

namespace allot::agent {

bool is_slot(const pb::StepRef& ref) { return ref.has_step() && ref.step() != model::kExternStep; }

pb::NodeReport Attempts::report() {
  pb::NodeReport report;
  report.set_name(identity_.node);
  report.set_boot_id(identity_.boot_id);
  report.set_generation(identity_.generation);
  report.set_sequence(++reports_made_);
  for (const auto& [name, attempt] : attempts_) *report.add_steps() = report_on(attempt);
  return report;
}

Result<> Attempts::launch(pb::Launch launch, Epoch latest) {
  if (Epoch{launch.epoch()} < latest)
    return fail("it has epoch {}, and the controller's is {}", launch.epoch(), raw(latest));
  if (launch.node() != identity_.node) return fail("it is for node {}", launch.node());
  if (launch.boot_id() != identity_.boot_id)
    return fail("it is for boot {}, and this is {}", launch.boot_id(), identity_.boot_id);
  pb::StepOrder order;
  *order.mutable_launch() = std::move(launch);
  start(std::move(order));
  return {};
}

void Attempts::start(pb::StepOrder order) {
  if (knows(order.launch().ref())) return;
  Attempt& attempt = add(order.launch().ref());
  const auto step = host_.acquire_step(Host::Purpose::launch);
  if (!step) return end(attempt, step::node_fault(step.error().message));
  assign(attempt, *step);
  send(attempt, std::move(order));
}

void Attempts::control(const pb::Control& control) {
  const auto entry = attempts_.find(step::claim_name(control.ref()));
  if (entry == attempts_.end()) {
    if (control.verb() == pb::Control::TERMINATE) end_unknown(control.ref());
    return;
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

void Attempts::measure(const pb::StepRef& ref) {
  const auto entry = attempts_.find(step::claim_name(ref));
  if (entry == attempts_.end() || entry->second.report.has_result() || entry->second.being_swept) return;
  pb::StepOrder order;
  *order.mutable_measure() = ref;
  send(entry->second, std::move(order));
}

void Attempts::take_outcome(const std::string& step, const pb::StepOutcome& outcome) {
  const auto entry = by_step_.find(step);
  if (entry == by_step_.end()) return;
  Attempt& attempt = *entry->second;
  if (outcome.has_warning()) write_log(log::Level::warning, attempt, "warns: " + outcome.warning());
  if (!outcome.has_result()) {
    if (outcome.is_ready()) become_ready(attempt);
    return host_.tell_watchers(attempt.report.ref(), outcome);
  }
  unassign(step);
  if (outcome.held()) {
    write_log(log::Level::warning, attempt,
              "has a result that the spool would not take, so its step holds it");
    assign(attempt, step);
  } else {  // A launch error may be the step's own fault.
    host_.let_go_of_step(step, outcome.result().has_launch_error() ? Host::Fate::dismiss : Host::Fate::reuse);
  }
  end(attempt, outcome.result());
}

bool Attempts::knows(const pb::StepRef& ref) const {
  const std::string name = step::claim_name(ref);
  return attempts_.contains(name) || retired_.find(name) != nullptr;
}

const pb::StepResult* Attempts::result_of(const pb::StepRef& ref) const {
  const std::string name = step::claim_name(ref);
  const auto entry = attempts_.find(name);
  if (entry == attempts_.end()) return retired_.find(name);
  return entry->second.report.has_result() ? &entry->second.report.result() : nullptr;
}

bool Attempts::is_listed(const pb::StepRef& ref) const { return attempts_.contains(step::claim_name(ref)); }

const std::string* Attempts::ready_step_of(const pb::StepRef& ref) const {
  const auto entry = attempts_.find(step::claim_name(ref));
  return entry != attempts_.end() && entry->second.is_ready ? &entry->second.step : nullptr;
}

bool Attempts::has_jobs() const {
  return std::ranges::any_of(attempts_, [](const auto& entry) { return !entry.second.report.has_result(); });
}

Attempts::Attempt& Attempts::add(const pb::StepRef& ref) {
  Attempt& attempt = attempts_[step::claim_name(ref)];
  *attempt.report.mutable_ref() = ref;
  return attempt;
}

void Attempts::assign(Attempt& attempt, const std::string& step) {
  attempt.step = step;
  by_step_[step] = &attempt;
}

Attempts::Attempt* Attempts::unassign(const std::string& step) {
  const auto entry = by_step_.extract(step);
  if (!entry) return nullptr;
  entry.mapped()->step.clear();
  entry.mapped()->is_ready = false;
  return entry.mapped();
}

void Attempts::send(const Attempt& attempt, pb::StepOrder order) {
  order.set_version(step::kStepVersion);
  order.set_generation(identity_.generation);
  host_.order_step(attempt.step, std::move(order));
}

void Attempts::end(Attempt& attempt, pb::StepResult result) {
  if (result.has_launch_error())
    write_log(log::Level::warning, attempt, "did not start: " + result.launch_error());
  if (!result.has_ended_ms()) result.set_ended_ms(to_ms(host_.wall_time()));
  *attempt.report.mutable_result() = std::move(result);
  pb::AgentMessage message;
  message.mutable_step_ended()->set_node(identity_.node);
  *message.mutable_step_ended()->mutable_report() = report_on(attempt);
  host_.tell_controller(message);
  host_.tell_watchers(attempt.report.ref(), {});
}

void Attempts::end_as_lost(Attempt& attempt) {
  pb::StepResult result;
  result.set_lost(true);
  end(attempt, std::move(result));
}

// It is remembered, so that a late launch cannot start it after all.
void Attempts::end_unknown(const pb::StepRef& ref) {
  Attempt& unknown = add(ref);
  if (!ref.has_step()) return end_as_lost(unknown);
  pb::StepResult never_started;  // Its client may never have come, which is no fault of this node's.
  never_started.set_interrupted(true);
  never_started.set_signal(SIGTERM);
  end(unknown, std::move(never_started));
}

void Attempts::forget(const Attempt& attempt) {
  const pb::StepRef& ref = attempt.report.ref();
  if (const auto removed = host_.remove_claim(ref); !removed)
    host_.write_log(log::Level::error, "cannot remove a claim: " + removed.error().message);
  if (by_step_.erase(attempt.step) > 0) host_.let_go_of_step(attempt.step, Host::Fate::dismiss);
  const std::string name = step::claim_name(ref);
  if (is_slot(ref)) retired_.add(name, attempt.report.result(), host_.wall_time() - host_.skew());
  attempts_.erase(name);
}

void Attempts::become_ready(Attempt& attempt) {
  attempt.is_ready = true;
  if (attempt.report.ref().step() != model::kExternStep || attempt.report.is_ready()) return;
  attempt.report.set_is_ready(true);
  pb::AgentMessage message;
  message.mutable_step_ready()->set_node(identity_.node);
  *message.mutable_step_ready()->mutable_report() = attempt.report;
  host_.tell_controller(message);
}

// With its time by the controller's clock.
pb::StepReport Attempts::report_on(const Attempt& attempt) const {
  pb::StepReport report = attempt.report;
  if (report.has_result())
    report.mutable_result()->set_ended_ms(report.result().ended_ms() - host_.skew().count());
  return report;
}

void Attempts::write_log(log::Level level, const Attempt& attempt, std::string_view text) {
  host_.write_log(level, fmt::format("attempt {} {}", step::claim_name(attempt.report.ref()), text));
}

}  // namespace allot::agent
