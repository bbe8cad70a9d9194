// Brings the controller's view of a node's work and the node's own into agreement.
//
// An attempt starts at most once. A node reports every attempt that it has claimed since its boot id last
// changed, so one that it does not report under the boot id of its launch was never claimed, and may be
// sent again. Under any other boot id nothing is known, and the attempt fails.

#include <csignal>

#include "base/limits.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "core/tracking.h"

namespace allot::core {
namespace {

// The job whose present attempt this is, if it runs on this node.
Job* owner_of(const State& state, const Node& node, const pb::StepRef& step) {
  Job* job = state.find_job(JobKey{step.job_key()});
  const bool is_current =
      job != nullptr && job->phase() == Phase::holding && job->record.attempt() == step.attempt();
  return is_current && job->batch_node() == node.name() ? job : nullptr;
}

// The job that was requeued from this attempt, if it has not started again.
Job* requeued_from(const State& state, const Node& node, const pb::StepRef& step) {
  Job* job = state.find_job(JobKey{step.job_key()});
  if (job == nullptr || !job->record.has_silent_attempt()) return nullptr;
  const pb::JobRecord& silent = job->record.silent_attempt();
  return silent.attempt() == step.attempt() && silent.failed_node() == node.name() ? job : nullptr;
}

void end_stray(State& state, Node& node, const pb::StepRef& step) {
  if (Job* job = requeued_from(state, node, step)) {  // Whatever it reports now is our doing.
    edit(state, *job, [](pb::JobRecord& record) { record.clear_silent_attempt(); });
  }
  node.strays.emplace(JobKey{step.job_key()}, step.attempt());
  pb::Control& control = send_control(state, node.name(), step, pb::Control::TERMINATE);
  control.set_signal(SIGKILL);
  control.set_cause("DUE TO NODE FAILURE");
}

void repeat_orders(State& state, Job& job) {
  retrack(state, job);  // Its time limit counts again.
  if (job.record.completing()) {
    send_terminate(state, job, false);
  } else if (job.record.has_suspend_changed_ms()) {
    const auto verb = job.record.state() == pb::SUSPENDED ? pb::Control::SUSPEND : pb::Control::RESUME;
    send_control(state, job.batch_node(), batch_step_of(job), verb);
  }
}

void settle_unreported(State& state, const Node& node, Job& job) {
  if (job.record.boot_id() != node.record.boot_id()) {
    fail_node_under(state, job, node.name(), true, "has rebooted");
  } else if (job.record.completing()) {
    conclude(state, job, pb::StepResult{});  // It never ran.
  } else {
    send_launch(state, job);
    repeat_orders(state, job);
  }
}

void reconcile(State& state, Node& node, const pb::NodeReport& report, bool has_rebooted) {
  std::set<JobKey> running;
  for (const pb::StepReport& step : report.steps()) {
    if (step.has_result()) {
      take_result(state, node, step);
    } else if (Job* job = owner_of(state, node, step.ref())) {
      running.insert(job->key());
      repeat_orders(state, *job);
    } else {
      end_stray(state, node, step.ref());
    }
  }
  for (const JobKey key : std::vector(node.jobs.begin(), node.jobs.end())) {
    Job& job = *state.find_job(key);
    if (job.batch_node() != node.name()) {
      if (has_rebooted) fail_node_under(state, job, node.name(), true, "has rebooted");
    } else if (!running.contains(key)) {
      settle_unreported(state, node, job);
    }
  }
}

// A script that the job's own settings kept from starting ends with the status that Slurm gives it, 0:53.
pb::StepResult with_launch_status(pb::StepResult result) {
  constexpr std::uint32_t kLaunchFailureSignal = 53;
  if (result.has_launch_error() && !result.lost()) {
    result.clear_exit_code();
    result.set_signal(kLaunchFailureSignal);
  }
  return result;
}

// A node that could not start a script would fail the whole queue in turn, so it is drained. Only an
// administrator can tell that the cause is gone.
void blame_node(State& state, Node& node, Job& job, const pb::StepResult& result) {
  std::string cause = "lost the job's supervisor";
  if (result.has_launch_error()) {
    cause = fmt::format("cannot start jobs: {:.{}}", result.launch_error(), limits::kTextBytes / 2);
    if (!node.is_drained()) {
      node.record.set_drain(pb::NodeRecord::ADMINISTRATOR);
      set_reason(state, node, "Node " + cause);
      refresh(state, node);
    }
  }
  if (job.is_underway()) fail_node_under(state, job, node.name(), false, cause);
}

void apply_return_to_service(State& state, Node& node, bool has_rebooted) {
  using Policy = model::ReturnToService;
  const Policy policy = state.settings().return_to_service;
  const bool was_silent = node.record.down() == pb::NodeRecord::SILENCE;
  // Under policy 2 even an administrator's DOWN ends, but only when the node has started afresh.
  const bool returns = policy == Policy::always
                           ? node.record.down() != pb::NodeRecord::ADMINISTRATOR || has_rebooted
                           : policy == Policy::after_silence && was_silent;
  if (node.is_down() && returns) {
    node.record.clear_down();
    clear_reason_if_in_service(node);
    state.notice(log::Level::info, "node {} returns to service", node.name());
    state.save(node);
  } else if (has_rebooted && policy != Policy::always && !node.is_down() && !node.is_drained()) {
    node.record.set_down(pb::NodeRecord::REBOOT);
    set_reason(state, node, "Node unexpectedly rebooted");
  }
}

}  // namespace

void register_node(State& state, const pb::NodeReport& report) {
  Node& node = state.node_named(report.name());
  if (!node.index)
    state.notice(log::Level::warning, "node {} is not in the configuration, and gets no work", node.name());
  const bool has_rebooted = node.record.has_boot_id() && node.record.boot_id() != report.boot_id();
  if (node.record.boot_id() != report.boot_id()) {
    node.record.set_boot_id(report.boot_id());
    state.save(node);
  }
  node.is_connected = true;
  node.silent_since = kNever;
  node.hardware = report.hardware();
  node.load = report.load();
  node.strays.clear();
  if (node.last_busy == Time{}) node.last_busy = state.now;
  apply_return_to_service(state, node, has_rebooted);
  check_hardware(state, node);
  reconcile(state, node, report, has_rebooted);
  refresh(state, node);
}

void take_result(State& state, Node& node, const pb::StepReport& report) {
  const pb::StepResult result = with_launch_status(report.result());
  if (Job* job = owner_of(state, node, report.ref())) {
    if (result.lost()) blame_node(state, node, *job, result);
    conclude(state, *job, result);
  } else if (Job* requeued = result.lost() ? nullptr : requeued_from(state, node, report.ref())) {
    withdraw_requeue(state, *requeued, result);
  }
  send_control(state, node.name(), report.ref(), pb::Control::FORGET);
  if (node.strays.erase({JobKey{report.ref().job_key()}, report.ref().attempt()}) > 0) refresh(state, node);
}

}  // namespace allot::core
