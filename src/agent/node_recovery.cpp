// What has become of the attempts whose allot-step is not connected.

#include "agent/node.h"
#include "base/log.h"

namespace allot::agent {
namespace {

constexpr std::chrono::seconds kRecoveryPause{1};

}  // namespace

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
  return {};
}

void Node::take_disconnect(const std::string& step) {
  Attempt* const attempt = unassign(step);
  if (attempt == nullptr) return;
  if (!attempt->report.has_result()) {
    attempt->being_swept ? end_as_lost(*attempt) : recover_or_retry(*attempt);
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
      if (claim->is_ready()) become_ready(attempt);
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
    recover_unattended();
    handlers_.on_controls_missed();
  });
}

void Node::recover_unattended() {
  for (auto& [name, attempt] : attempts_) {
    if (attempt.step.empty() && !attempt.report.has_result()) recover_or_retry(attempt);
  }
}

// Another step does the killing, because reading /proc can hang on a stuck process.
void Node::sweep(Attempt& attempt, const pb::Claim& claim) {
  const bool may_have_strays = claim.kernel_boot_id() == kernel_boot_id_;
  if (may_have_strays && !upkeep_.surroundings()) return;  // The policy will say where its cgroups are.
  log::error("attempt {} is lost: its step is gone and left no result",
             step::claim_name(attempt.report.ref()));
  spool_.remove_step(claim.step_name());
  if (!may_have_strays) return end_as_lost(attempt);
  const auto step = pool_.acquire();
  if (!step) {
    log::error("cannot kill what is left of it: {}", step.error().message);
    return end_as_lost(attempt);
  }
  assign(attempt, *step);
  attempt.being_swept = true;
  pb::StepOrder order;
  *order.mutable_sweep()->mutable_ref() = attempt.report.ref();
  *order.mutable_sweep()->mutable_claim() = claim;
  *order.mutable_surroundings() = *upkeep_.surroundings();
  send(attempt, std::move(order));
}

}  // namespace allot::agent
