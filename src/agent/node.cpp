#include "agent/node.h"

#include "agent/hardware.h"
#include "base/log.h"

namespace allot::agent {
namespace {

constexpr std::chrono::seconds kRecoveryPause{1};

pb::StepResult lost_result() {
  pb::StepResult result;
  result.set_lost(true);
  return result;
}

}  // namespace

Node::Node(net::EventLoop& loop, NodeSettings settings, step::Spool spool)
    : settings_(std::move(settings)),
      spool_(std::move(spool)),
      pool_(loop, spool_, settings_.step_program,
            {std::bind_front(&Node::take_outcome, this), std::bind_front(&Node::take_disconnect, this)}),
      retry_timer_(loop) {}

Result<std::unique_ptr<Node>> Node::open(net::EventLoop& loop, NodeSettings settings, Handlers handlers) {
  ALLOT_ASSIGN(step::Spool spool, step::Spool::open(settings.spool_dir));
  auto node = std::make_unique<Node>(loop, std::move(settings), std::move(spool));
  ALLOT_TRY(node->resume_from_spool());
  node->handlers_ = std::move(handlers);
  return node;
}

Result<> Node::resume_from_spool() {
  ALLOT_ASSIGN(generation_, spool_.take_over());
  ALLOT_ASSIGN(kernel_boot_id_, step::kernel_boot_id());
  ALLOT_ASSIGN(const std::string identity, spool_.identity());
  boot_id_ = fmt::format("{}/{}", kernel_boot_id_, identity);

  ALLOT_ASSIGN(const auto earlier_steps, spool_.steps());
  ALLOT_ASSIGN(const auto claims, spool_.claims());
  for (const pb::StepRef& ref : claims) {
    Attempt& attempt = attempts_[step::claim_name(ref)];
    *attempt.report.mutable_ref() = ref;
    ALLOT_TRY(recover(attempt));
  }
  for (const std::string& step : earlier_steps) {
    if (!by_step_.contains(step)) spool_.remove_step(step);
  }
  if (!claims.empty()) log::info("found {} attempts in {}", claims.size(), spool_.path());
  pool_.keep_one_ready();
  return {};
}

pb::NodeReport Node::report() const {
  pb::NodeReport report;
  report.set_name(settings_.name);
  report.set_boot_id(boot_id_);
  *report.mutable_hardware() = measure_hardware(started_);
  *report.mutable_load() = measure_load();
  for (const auto& [name, attempt] : attempts_) *report.add_steps() = attempt.report;
  return report;
}

Result<> Node::launch(pb::Launch launch) {
  if (launch.node() != settings_.name) return fail("it is for node {}", launch.node());
  if (launch.boot_id() != boot_id_)
    return fail("it is for boot {}, and this is {}", launch.boot_id(), boot_id_);
  const auto [entry, is_new] = attempts_.try_emplace(step::claim_name(launch.ref()));
  if (!is_new) return {};
  Attempt& attempt = entry->second;
  *attempt.report.mutable_ref() = launch.ref();

  const auto step = pool_.acquire();
  if (!step) {
    end(attempt, step::node_fault(step.error().message));
    return {};
  }
  assign(attempt, *step);
  launch.add_variables("ALLOT_SOCKET=" + settings_.job_socket);
  pb::StepOrder order;
  *order.mutable_launch() = std::move(launch);
  send(attempt, std::move(order));
  return {};
}

void Node::control(const pb::Control& control) {
  const std::string name = step::claim_name(control.ref());
  const auto entry = attempts_.find(name);
  if (entry == attempts_.end()) {
    if (control.verb() != pb::Control::TERMINATE) return;
    Attempt& unknown = attempts_[name];  // Remembered, so that a late launch cannot start it after all.
    *unknown.report.mutable_ref() = control.ref();
    return end(unknown, lost_result());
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

void Node::assign(Attempt& attempt, const std::string& step) {
  attempt.step = step;
  by_step_[step] = &attempt;
}

Node::Attempt* Node::unassign(const std::string& step) {
  const auto entry = by_step_.extract(step);
  if (!entry) return nullptr;
  entry.mapped()->step.clear();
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
  pb::StepEnded ended;
  ended.set_node(settings_.name);
  *ended.mutable_report() = attempt.report;
  if (handlers_.on_ended) handlers_.on_ended(ended);
}

void Node::forget(const Attempt& attempt) {
  if (const auto removed = spool_.remove_claim(attempt.report.ref()); !removed) {
    log::error("cannot remove a claim: {}", removed.error().message);
  }
  pool_.dismiss(attempt.step);
  by_step_.erase(attempt.step);
  attempts_.erase(step::claim_name(attempt.report.ref()));
}

void Node::take_outcome(const std::string& step, const pb::StepOutcome& outcome) {
  Attempt* const attempt = unassign(step);
  if (attempt == nullptr) return;
  const auto name = [&] { return step::claim_name(attempt->report.ref()); };
  if (outcome.has_warning()) log::warning("attempt {}: {}", name(), outcome.warning());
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

void Node::take_disconnect(const std::string& step) {
  Attempt* const attempt = unassign(step);
  if (attempt == nullptr) return;
  if (!attempt->report.has_result()) {
    attempt->being_swept ? end(*attempt, lost_result()) : recover_or_retry(*attempt);
  }
  if (attempt->report.has_result()) spool_.remove_step(step);
}

// Learns from the spool what has become of an attempt whose step is not connected.
Result<> Node::recover(Attempt& attempt) {
  const pb::StepRef& ref = attempt.report.ref();
  ALLOT_ASSIGN(auto claim, spool_.read_claim(ref));
  if (claim && !claim->has_result()) {
    ALLOT_ASSIGN(Fd socket, spool_.connect_to_step(claim->step_name()));
    if (socket) {
      pool_.attach(claim->step_name(), std::move(socket));
      assign(attempt, claim->step_name());
      return {};
    }
    ALLOT_ASSIGN(claim, spool_.read_claim(ref));  // The step may have finished between the two looks.
  }
  if (!claim) {
    end(attempt, step::node_fault("allot-step died before it could start the job"));
  } else if (claim->has_result()) {
    end(attempt, claim->result());
  } else {
    sweep(attempt, *claim);
  }
  return {};
}

// A passing fault, such as having no descriptor to spare, must not be taken for the step's death.
void Node::recover_or_retry(Attempt& attempt) {
  const Result<> recovered = recover(attempt);
  if (recovered) return;
  log::error("cannot tell yet what became of attempt {}: {}", step::claim_name(attempt.report.ref()),
             recovered.error().message);
  retry_timer_.start(kRecoveryPause, [this] {
    for (auto& [name, waiting] : attempts_) {
      if (waiting.step.empty() && !waiting.report.has_result()) recover_or_retry(waiting);
    }
    handlers_.on_controls_missed();
  });
}

// Another step does the killing, because reading /proc can hang on a stuck process.
void Node::sweep(Attempt& attempt, const pb::Claim& claim) {
  log::error("attempt {} is lost: its step is gone and left no result",
             step::claim_name(attempt.report.ref()));
  spool_.remove_step(claim.step_name());
  if (claim.kernel_boot_id() != kernel_boot_id_) return end(attempt, lost_result());
  const auto step = pool_.acquire();
  if (!step) {
    log::error("cannot kill what is left of it: {}", step.error().message);
    return end(attempt, lost_result());
  }
  assign(attempt, *step);
  attempt.being_swept = true;
  pb::StepOrder order;
  *order.mutable_sweep()->mutable_ref() = attempt.report.ref();
  *order.mutable_sweep()->mutable_claim() = claim;
  send(attempt, std::move(order));
}

}  // namespace allot::agent
