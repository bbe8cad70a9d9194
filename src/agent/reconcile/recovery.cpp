// What has become of the attempts whose allot-step is not connected.

#include "agent/reconcile/attempts.h"
#include "step/spool.h"

namespace allot::agent {
namespace {

constexpr int kMostFailedSweeps = 5;  // One that kills each step that tries it must not go on for ever.

}  // namespace

Result<> Attempts::resume() {
  ALLOT_ASSIGN(const auto claims, host_.claims());
  for (const pb::StepRef& ref : claims) ALLOT_TRY(recover(add(ref)));
  if (!claims.empty())
    host_.write_log(log::Level::info, fmt::format("found {} attempts in the spool", claims.size()));
  return {};
}

void Attempts::take_disconnect(const std::string& step) {
  Attempt* const attempt = unassign(step);
  if (attempt == nullptr) return;
  const bool was_sweeping = std::exchange(attempt->being_swept, false);
  if (!attempt->report.has_result()) {
    was_sweeping && ++attempt->failed_sweeps == kMostFailedSweeps ? end_as_lost(*attempt)
                                                                  : recover_or_retry(*attempt);
  }
  if (attempt->report.has_result() || was_sweeping) host_.let_go_of_step(step, Host::Fate::dead);
}

// Learns from the spool what has become of an attempt whose step is not connected.
Result<> Attempts::recover(Attempt& attempt) {
  const pb::StepRef& ref = attempt.report.ref();
  ALLOT_ASSIGN(auto claim, host_.read_claim(ref));
  if (claim && !claim->has_result()) {
    ALLOT_ASSIGN(const bool is_alive, host_.attach_step(claim->step_name()));
    if (is_alive) {
      assign(attempt, claim->step_name());
      if (claim->is_ready()) become_ready(attempt);
      return {};
    }
    ALLOT_ASSIGN(claim, host_.read_claim(ref));  // The step may have finished between the two looks.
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
void Attempts::recover_or_retry(Attempt& attempt) {
  const Result<> recovered = recover(attempt);
  if (recovered) return;
  write_log(log::Level::error, attempt, "cannot be accounted for yet: " + recovered.error().message);
  host_.recover_later();
}

void Attempts::recover_unattended() {
  for (auto& [name, attempt] : attempts_) {
    if (attempt.step.empty() && !attempt.report.has_result()) recover_or_retry(attempt);
  }
}

// Another step does the killing, because reading /proc can hang on a stuck process. The end is reported
// only afterwards, since the controller takes it to mean that nothing is left.
void Attempts::sweep(Attempt& attempt, const pb::Claim& claim) {
  const bool may_have_strays = claim.kernel_boot_id() == identity_.kernel_boot_id;
  if (may_have_strays && !host_.has_policy()) return;  // The policy will say where its cgroups are.
  write_log(log::Level::error, attempt, "is lost: its step is gone and left no result");
  host_.let_go_of_step(claim.step_name(), Host::Fate::dead);
  if (!may_have_strays) return end_as_lost(attempt);
  const auto step = host_.acquire_step(Host::Purpose::sweep);
  if (!step) {
    host_.write_log(log::Level::error, "cannot yet kill what is left of it: " + step.error().message);
    return host_.recover_later();
  }
  assign(attempt, *step);
  attempt.being_swept = true;
  pb::StepOrder order;
  *order.mutable_sweep()->mutable_ref() = attempt.report.ref();
  *order.mutable_sweep()->mutable_claim() = claim;
  send(attempt, std::move(order));
}

}  // namespace allot::agent
