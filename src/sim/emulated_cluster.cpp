#include "sim/emulated_cluster.h"

#include <csignal>

namespace allot::sim {
namespace {

pb::NodeReport report_of(const pb::NodeSpec& node) {
  pb::NodeReport report;
  report.set_name(node.name());
  report.set_boot_id("1");
  report.mutable_hardware()->set_cpus(node.cpus());
  report.mutable_hardware()->set_memory_mib(node.memory_mib());
  report.mutable_hardware()->set_tmp_disk_mib(node.tmp_disk_mib());
  return report;
}

}  // namespace

EmulatedCluster::EmulatedCluster(model::Config config, Time start, RunTime run_time)
    : core_({.config = config, .administrators = {kRoot}, .is_simulated = true}),
      now_(start),
      run_time_(std::move(run_time)) {
  core_.restored(now_);
  core_.take_charge(now_);
  for (const pb::NodeSpec& node : std::exchange(config.nodes, {}))
    core_.node_registered(report_of(node), now_);
}

pb::Reply EmulatedCluster::ask(const core::Caller& caller, const pb::Request& request) {
  std::optional<pb::Reply> reply = core_.answer(caller, request, core::WaiterId{}, now_);
  ALLOT_ASSERT(reply.has_value());
  return std::move(*reply);
}

void EmulatedCluster::settle() {
  for (bool is_busy = true; is_busy;) {
    core_.advance(now_);
    for (const core::Effect& effect : core_.take_effects()) {
      if (const auto* start = std::get_if<core::LaunchEffect>(&effect)) launch(start->decoded());
      if (const auto* control = std::get_if<pb::Control>(&effect)) obey(*control);
    }
    is_busy = next_end() <= now_ || core_.next_wake() <= now_;
    end_due_scripts();
  }
}

void EmulatedCluster::move_to(Time time) {
  while (now_ < time) {
    settle();
    now_ = std::min({time, next_end(), core_.next_wake()});
    end_due_scripts();
  }
}

void EmulatedCluster::launch(const pb::Launch& order) {
  const JobKey job{order.ref().job_key()};
  const auto [entry, is_new] = scripts_.try_emplace(
      job, Script{.node = order.node(), .ref = order.ref(), .left = run_time_(JobId{order.job_id()})});
  ALLOT_ASSERT(is_new);
  resume(job, entry->second);
}

void EmulatedCluster::obey(const pb::Control& order) {
  const auto found = scripts_.find(JobKey{order.ref().job_key()});
  if (found == scripts_.end() || found->second.ref.attempt() != order.ref().attempt()) return;
  auto& [job, script] = *found;
  const bool is_suspended = script.end == kNever;
  if (order.verb() == pb::Control::TERMINATE) {
    ends_.erase({script.end, job});
    script.signal = order.has_signal() ? order.signal() : SIGTERM;
    script.left = {};
    resume(job, script);
  } else if (order.verb() == pb::Control::SUSPEND && !is_suspended && script.signal == 0) {
    ends_.erase({script.end, job});
    script.left = std::exchange(script.end, kNever) - now_;
  } else if (order.verb() == pb::Control::RESUME && is_suspended) {
    resume(job, script);
  }
}

void EmulatedCluster::resume(JobKey job, Script& script) {
  script.end = now_ + script.left;
  ends_.emplace(script.end, job);
}

void EmulatedCluster::end_due_scripts() {
  while (next_end() <= now_) {
    Script script = std::move(scripts_.extract(ends_.extract(ends_.begin()).value().second).mapped());
    pb::StepReport report;
    *report.mutable_ref() = std::move(script.ref);
    report.mutable_result()->set_ended_ms(to_ms(now_));
    report.mutable_result()->set_signal(script.signal);
    core_.step_reported(script.node, report, now_);
  }
}

core::Caller emulated_user(Uid uid, std::string name, std::vector<std::string> groups) {
  return {.uid = uid,
          .gid = Gid{raw(uid)},
          .via = {"login", model::CertificateRole::admin},
          .user = name,
          .group = std::move(name),
          .groups = std::move(groups)};
}

}  // namespace allot::sim
