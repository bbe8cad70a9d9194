#include "step/unkillable.h"

#include "model/step.h"
#include "step/hook.h"
#include "step/keeper.h"

namespace allot::step {

void Unkillable::report(pid_t survivor) {
  constexpr std::chrono::seconds kProgramPatience{60};
  if (!fault_.empty()) return;
  const pb::Launch& launch = order_.launch();
  const pb::HookPolicy& policy = order_.surroundings().policy().hooks();
  fault_ = fmt::format("Kill task failed: pid {} of job {} (step {}) has outlived SIGKILL for {} s", survivor,
                       launch.job_id(), step_label(launch), policy.unkillable_seconds());
  pb::StepOutcome outcome;
  outcome.set_fault(fault_);
  host_.tell_agent(outcome);

  if (policy.unkillable_program().empty()) return;
  const std::uint32_t step = launch.ref().has_step() ? launch.ref().step() : model::kBatchStep;
  auto errand =
      start_hook({.patterns = {policy.unkillable_program()},
                  .variables = {fmt::format("SLURM_JOB_ID={}", launch.job_id()),
                                fmt::format("SLURM_JOBID={}", launch.job_id()),
                                fmt::format("SLURM_STEP_ID={}", step), "SLURMD_NODENAME=" + launch.node()},
                  .timeout = kProgramPatience});
  if (!errand) return end_program(Failed(errand.error()));
  program_ = std::move(*errand);
}

void Unkillable::watch(Poller& poller) {
  if (!program_) return;
  poller.on_readable(program_->descriptor(), [this] {
    if (const auto verdict = program_->verdict()) end_program(*verdict);
  });
}

void Unkillable::end_program(const Result<>& verdict) {
  program_.reset();
  if (!verdict) host_.report.set_warning("UnkillableStepProgram: " + verdict.error().message);
}

}  // namespace allot::step
