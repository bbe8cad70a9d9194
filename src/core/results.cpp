// What a node reports of one step: that its prolog is done, or how it has ended.

#include <algorithm>
#include <csignal>

#include "base/limits.h"
#include "core/fencing.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "model/make_reason.h"
#include "model/report_sizes.h"
#include "model/step.h"

namespace allot::core {
namespace {

// The job whose present attempt this is.
Job* holder_of(const State& state, const pb::StepRef& ref) {
  Job* job = state.find_job(JobKey{ref.job_key()});
  return job != nullptr && job->phase() == Phase::holding && job->record().attempt() == ref.attempt()
             ? job
             : nullptr;
}

// The job that was requeued from this script, if it has not started again.
Job* requeued_from(const State& state, const Node& node, const pb::StepRef& ref) {
  Job* job = state.find_job(JobKey{ref.job_key()});
  if (job == nullptr || !job->record().has_silent_attempt() || ref.has_step()) return nullptr;
  const pb::JobRecord& silent = job->record().silent_attempt();
  return silent.attempt() == ref.attempt() && silent.failed_node() == node.name() ? job : nullptr;
}

// The extern step sorts last among an attempt's, and is ended last, so that its epilog finds nothing running.
bool is_next_to_end(const Node& node, const StepName& stray) {
  return stray.step != model::kExternStep || *node.strays.lower_bound({stray.job, stray.attempt}) == stray;
}

void kill_stray(State& state, const Node& node, const StepName& stray) {
  pb::Control& control = send_control(state, node.name(), ref_named(stray), pb::Control::TERMINATE);
  control.set_signal(SIGKILL);
  control.set_cause("DUE TO NODE FAILURE");
}

void forget_stray(State& state, Node& node, const StepName& name) {
  if (node.strays.erase(name) == 0) return;
  const StepName keeper{name.job, name.attempt, model::kExternStep};
  if (node.strays.contains(keeper) && is_next_to_end(node, keeper)) kill_stray(state, node, keeper);
  if (!node.has_stray_of(name.job)) take_account_of(state, node);
  refresh(state, node);
}

// A script that the job's own settings kept from starting ends with the status that Slurm gives it, 0:53.
pb::StepResult with_launch_status(const pb::StepResult& reported) {
  constexpr std::uint32_t kLaunchFailureSignal = 53;
  pb::StepResult result = model::fit_to_store(reported);
  if (result.has_launch_error() && !result.lost()) {
    result.clear_exit_code();
    result.set_signal(kLaunchFailureSignal);
  }
  return result;
}

// A node that cannot start work, or clean up after it, would fail the whole queue in turn. Only an
// administrator can tell that the cause is gone.
void drain_if_to_blame(State& state, Node& node, const pb::StepResult& result) {
  const std::string cause = result.lost() && result.has_launch_error()
                                ? "Node cannot start jobs: " + result.launch_error()
                            : result.has_prolog_error() ? "Prolog error: " + result.prolog_error()
                            : result.has_epilog_error() ? "Epilog error: " + result.epilog_error()
                                                        : "";
  if (cause.empty() || node.record.drain() == pb::NodeRecord::ADMINISTRATOR) return;
  node.record.set_drain(pb::NodeRecord::ADMINISTRATOR);
  set_reason(state, node, cause.substr(0, limits::kTextBytes));
  refresh(state, node);
}

std::string loss_of(const pb::StepResult& result) {
  if (!result.has_launch_error()) return "lost the job's supervisor";
  return fmt::format("cannot start jobs: {:.{}}", result.launch_error(), limits::kTextBytes / 2);
}

void take_script_result(State& state, const Node& node, Job& job, const pb::StepResult& result) {
  if (result.lost() && job.is_underway()) fail_node_under(state, job, node.name(), false, loss_of(result));
  end_work(state, job, with_launch_status(result));
}

// It should have lasted until the job's other steps were gone.
void take_early_extern_result(State& state, const Node& node, Job& job, const pb::StepResult& result) {
  if (result.lost()) return fail_node_under(state, job, node.name(), false, loss_of(result));
  const std::string& cause = result.has_prolog_error() ? result.prolog_error() : result.launch_error();
  fail_preparation(
      state, job, fmt::format("the prolog on {} failed: {:.{}}", node.name(), cause, limits::kTextBytes / 2));
}

void take_step_result(State& state, const Node& node, Job& job, Step& step, const pb::StepResult& result) {
  const std::uint32_t number = step.number();
  if (result.lost() && number != model::kExternStep && !step.is_ending()) {
    const std::string cause = fmt::format("node {} {}", node.name(), loss_of(result));
    stop_step(state, job, number, {pb::NODE_FAIL, model::make_reason(pb::Reason::NODE_DOWN, cause)});
  }
  close_share(state, job, step, node.name(), &result);
  if (number == model::kExternStep && job.is_underway()) take_early_extern_result(state, node, job, result);
  start_epilog_if_due(state, job, node.name());
}

}  // namespace

StepName name_of(const pb::StepRef& ref) {
  return {JobKey{ref.job_key()}, ref.attempt(), ref.has_step() ? ref.step() : model::kBatchStep};
}

pb::StepRef ref_named(const StepName& name) {
  pb::StepRef ref;
  ref.set_job_key(raw(name.job));
  ref.set_attempt(name.attempt);
  if (name.step != model::kBatchStep) ref.set_step(name.step);
  return ref;
}

bool is_awaited(const State& state, const Node& node, const pb::StepRef& ref) {
  const Job* job = holder_of(state, ref);
  if (job == nullptr) return false;
  if (!ref.has_step()) return job->has_open_script() && job->batch_node() == node.name();
  const Step* step = find_step(*job, ref.step());
  return step != nullptr && step->open_shares.contains(node.name());
}

void end_strays(State& state, Node& node, std::span<const pb::StepRef> steps) {
  for (const pb::StepRef& ref : steps) {
    if (Job* job = requeued_from(state, node, ref)) {  // Whatever it reports now is our doing.
      edit(state, *job, [](pb::JobRecord& record) { record.clear_silent_attempt(); });
    }
    node.strays.insert(name_of(ref));
  }
  for (const pb::StepRef& ref : steps) {
    if (is_next_to_end(node, name_of(ref))) kill_stray(state, node, name_of(ref));
  }
  if (!steps.empty()) refresh(state, node);
}

void take_report(State& state, Node& node, const pb::StepReport& report) {
  const pb::StepRef& ref = report.ref();
  Job* job = is_awaited(state, node, ref) ? holder_of(state, ref) : nullptr;
  if (!report.has_result()) {
    if (job != nullptr && report.is_ready() && ref.step() == model::kExternStep)
      take_readiness(state, *job, *find_step(*job, ref.step()), node.name());
    return;
  }
  const pb::StepResult& result = report.result();
  if (job != nullptr || node.strays.contains(name_of(ref))) drain_if_to_blame(state, node, result);
  if (job != nullptr && ref.has_step()) {
    take_step_result(state, node, *job, *find_step(*job, ref.step()), result);
  } else if (job != nullptr) {
    take_script_result(state, node, *job, result);
  } else if (Job* requeued = result.lost() ? nullptr : requeued_from(state, node, ref)) {
    withdraw_requeue(state, *requeued, with_launch_status(result));
  }
  state.effects.emplace_back(Forget{JobKey{ref.job_key()}, ref.attempt(),
                                    ref.has_step() ? std::optional(ref.step()) : std::nullopt, node.name()});
  forget_stray(state, node, name_of(ref));
}

}  // namespace allot::core
