// Cancels or signals single steps.

#include <csignal>

#include "core/lifecycle.h"
#include "core/operations.h"
#include "core/privacy.h"
#include "core/steps.h"
#include "model/step.h"

namespace allot::core {

Result<> act_on_step(State& state, const Actor& actor, const pb::JobAction& action, Job& job,
                     std::uint32_t number) {
  const bool is_signal = action.verb() == pb::JobAction::SIGNAL && action.signal() != SIGKILL;
  if (action.verb() != pb::JobAction::SIGNAL && action.verb() != pb::JobAction::CANCEL)
    return fail(Fault::disabled, "a step can only be cancelled or signalled");
  if (action.signal() >= NSIG) return fail("Invalid signal");
  ALLOT_TRY(actor.require(Operation::control_job, ownership_of(actor, job)));
  if (job.phase() == Phase::waiting) return fail(Fault::job_pending);
  if (!job.is_underway()) return fail(Fault::job_already_done);

  if (number == model::kBatchStep && job.has_open_script()) {
    is_signal ? send_signal(state, job, action.signal(), pb::JobAction::BATCH_SHELL)
              : stop_job(state, job, {.by = actor.caller.uid});
    return {};
  }
  const std::vector<StepPart> parts = parts_of_step(state, job, number);
  if (parts.empty()) return fail(Fault::invalid_job_id);
  if (is_signal) {
    for (const StepPart& part : parts)
      control_step(state, *part.job, *part.step, signal_control(action.signal(), pb::JobAction::STEPS));
    return {};
  }
  if (number == model::kExternStep) return fail(Fault::disabled, "the extern step ends only with its job");
  stop_step(state, job, number, {.by = actor.caller.uid, .at_once = true});
  return {};
}

}  // namespace allot::core
