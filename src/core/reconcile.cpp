// Brings the controller's view of a node's work and the node's own into agreement.
//
// An attempt starts at most once. A node reports every attempt that it has claimed since its boot id last
// changed, so one that it does not report under the boot id of its launch was never claimed, and may be
// sent again. Under any other boot id nothing is known, and the attempt fails.

#include "core/fencing.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "model/step.h"

namespace allot::core {
namespace {

struct Arrival {
  bool has_rebooted = false;
  bool was_connected = false;
};

void repeat_suspension(State& state, const Job& job, const Node& node, const pb::StepRef& step) {
  if (!job.is_underway() || !job.record().has_suspend_changed_ms()) return;
  send_control(state, node.name(), step,
               job.record().state() == pb::SUSPENDED ? pb::Control::SUSPEND : pb::Control::RESUME);
}

void settle_script(State& state, const Node& node, Job& job, bool is_reported, Arrival arrival) {
  if (!is_reported && job.record().boot_id() != node.record.boot_id())
    return fail_node_under(state, job, node.name(), true, "has rebooted");
  // On a link that was in use, the report may have crossed the launch.
  if (!is_reported && job.record().completing() && !arrival.was_connected)
    return end_work(state, job, pb::StepResult{});  // It never ran.
  if (!is_reported && !job.record().completing()) send_launch(state, job);
  if (job.entries.alarm_awaits_node) retrack(state, job);
  if (job.record().completing()) send_terminate(state, job, false);
  repeat_suspension(state, job, node, batch_step_of(job));
}

// Tasks that are not reported may be on their way from their client, which alone can send them again.
void settle_steps(State& state, const Node& node, const Job& job, std::span<const StepName> reported) {
  if (!job.work) return;
  for (const auto& [number, step] : job.work->steps) {
    if (!step.open_shares.contains(node.name())) continue;
    const pb::StepRef ref = ref_of(job, step);
    if (number == model::kExternStep && job.is_underway() &&
        !std::ranges::binary_search(reported, name_of(ref)))
      send_extern_launches(state, job, node.name());
    if (step.is_ending()) send_step_terminate(state, job, step, node.name(), false);
    repeat_suspension(state, job, node, ref);
  }
  start_epilog_if_due(state, job, node.name());
}

// Nearly all that a node reports is a script that runs as it should, and calls for nothing.
bool is_in_order(const State& state, const Node& node, const pb::StepRef& ref) {
  const JobKey key{ref.job_key()};
  if (ref.has_step() || ref.attempt() != 0 || !node.jobs.contains(key)) return false;
  const Job& job = *state.find_job(key);
  return job.is_plain() && !job.entries.alarm_awaits_node;
}

// Empties the node's list. On a link that was in use, a stray's launch may still be on its way.
std::vector<pb::StepRef> take_unreported_strays(Node& node, const pb::NodeReport& report, Arrival arrival) {
  std::set<StepName> known = std::exchange(node.strays, {});
  if (known.empty() || !arrival.was_connected || arrival.has_rebooted) return {};
  for (const pb::StepReport& step : report.steps()) known.erase(name_of(step.ref()));
  std::vector<pb::StepRef> unreported;
  std::ranges::transform(known, std::back_inserter(unreported), ref_named);
  return unreported;
}

void reconcile(State& state, Node& node, const pb::NodeReport& report, Arrival arrival) {
  std::vector<StepName> running;
  std::vector<pb::StepRef> strays = take_unreported_strays(node, report, arrival);
  for (const pb::StepReport& step : report.steps()) {
    if (step.has_result()) take_report(state, node, step);
  }
  std::vector<JobKey> in_order;
  for (const pb::StepReport& step : report.steps()) {
    if (step.has_result()) continue;
    running.push_back(name_of(step.ref()));
    if (is_in_order(state, node, step.ref())) {
      in_order.push_back(running.back().job);
    } else if (!is_awaited(state, node, step.ref())) {
      strays.push_back(step.ref());
    }
  }
  end_strays(state, node, strays);

  std::ranges::sort(running);
  std::ranges::sort(in_order);
  std::vector<JobKey> to_settle;
  std::ranges::set_difference(node.jobs, in_order, std::back_inserter(to_settle));
  for (const JobKey key : to_settle) {
    Job& job = *state.find_job(key);
    if (job.has_open_script() && job.batch_node() == node.name()) {
      settle_script(state, node, job, std::ranges::binary_search(running, name_of(batch_step_of(job))),
                    arrival);
    } else if (arrival.has_rebooted && job.phase() == Phase::holding) {
      fail_node_under(state, job, node.name(), true, "has rebooted");
    }
    settle_steps(state, node, job, running);
  }
  for (const pb::StepReport& step : report.steps()) {
    if (!step.has_result() && step.is_ready()) take_report(state, node, step);
  }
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

std::string peer_address_of(const Node& node, const pb::NodeReport& report) {
  if (!report.has_peer_port()) return {};
  const std::string& configured =
      node.spec != nullptr && !node.spec->address().empty() ? node.spec->address() : node.name();
  const std::string& host = report.peer_host().empty() ? configured : report.peer_host();
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, report.peer_port())
                                             : fmt::format("[{}]:{}", host, report.peer_port());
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
  const bool was_connected = std::exchange(node.is_connected, true);
  node.silent_since = kNever;
  node.hardware = report.hardware();
  node.load = report.load();
  node.peer_address = peer_address_of(node, report);
  node.generation = report.generation();
  node.sequence = report.sequence();
  node.overtaken_reports = 0;
  if (report.has_faults()) node.faults = describe_faults(report.faults());
  if (node.last_busy == Time{}) node.last_busy = state.now;
  apply_return_to_service(state, node, has_rebooted);
  check_hardware(state, node);
  reconcile(state, node, report, {has_rebooted, was_connected});
  take_account_of(state, node);
  refresh(state, node);
}

}  // namespace allot::core
