#include "unit/core/model_cluster.h"

#include <csignal>

#include <gtest/gtest.h>

#include "config/load.h"
#include "model/job_facts.h"

namespace allot::core {
namespace {

Caller caller_for(Uid uid) {
  return {uid,     Gid{raw(uid)}, {"login", model::CertificateRole::admin}, fmt::format("user{}", raw(uid)),
          "users", {"users"}};
}

}  // namespace

ModelCluster::ModelCluster(std::string slurm_conf) : slurm_conf_(std::move(slurm_conf)) { restart(); }

void ModelCluster::start_controller() {
  auto loaded = config::load_text(slurm_conf_);
  if (!loaded) throw std::invalid_argument(loaded.error().message);
  for (const pb::NodeSpec& node : loaded->config.nodes) machines_.try_emplace(node.name());
  core_ = std::make_unique<Core>(Site{std::move(loaded->config), {kRoot}});
  for (const auto& [name, value] : store_) {
    const auto restored = core_->restore(name.first, name.second, value);
    EXPECT_TRUE(restored) << restored.error().message;
  }
  core_->restored(now_);
  core_->take_charge(now_);
  for (const auto& [name, machine] : machines_) {
    if (machine.is_connected) register_machine(name);
  }
}

void ModelCluster::restart(const std::string& new_slurm_conf) {
  if (!new_slurm_conf.empty()) slurm_conf_ = new_slurm_conf;
  start_controller();
  settle();
}

void ModelCluster::register_machine(const std::string& name) {
  const Machine& machine = machines_.at(name);
  pb::NodeReport report;
  report.set_name(name);
  report.set_boot_id(std::to_string(machine.boots));
  report.mutable_hardware()->set_cpus(1024);
  report.mutable_hardware()->set_memory_mib(machine.memory_mib);
  for (const auto& [attempt, script] : machine.claims) *report.add_steps() = script.report;
  core_->node_registered(report, now_);
}

void ModelCluster::settle() {
  for (bool is_busy = true; is_busy;) {
    core_->advance(now_);
    const std::vector<Effect> effects = core_->take_effects();
    is_busy = !effects.empty() || core_->next_wake() <= now_;
    const Crash crash = core_->has_changes() ? std::exchange(crash_, Crash::none) : Crash::none;
    const pb::Commit commit = crash == Crash::before_commit ? pb::Commit{} : core_->take_changes();
    for (const pb::Change& change : commit.changes()) {
      if (change.has_value() && change.kind() != pb::Change::PAST_ATTEMPT)
        store_[{change.kind(), change.key()}] = change.value();
      if (!change.has_value()) store_.erase({change.kind(), change.key()});
    }
    if (crash == Crash::none) {
      for (const Effect& effect : effects) perform(effect);
    } else {
      start_controller();
      is_busy = true;
    }
  }
  check_allocations();
}

void ModelCluster::perform(const Effect& effect) {
  if (const auto* mail = std::get_if<Mail>(&effect))
    events_ += fmt::format("mail {}: {}\n", mail->recipient, mail->subject);
  if (const auto* control = std::get_if<pb::Control>(&effect)) obey(*control);
  const auto* order = std::get_if<LaunchEffect>(&effect);
  if (order == nullptr) return;
  const pb::Launch& launch = order->launch;
  Machine& machine = machines_.at(launch.node());
  const Attempt attempt{launch.ref().job_key(), launch.ref().attempt()};
  if (!machine.is_connected || launch.boot_id() != std::to_string(machine.boots) ||
      machine.claims.contains(attempt))
    return;
  EXPECT_TRUE(ever_run_.insert(attempt).second) << "job " << launch.job_id() << " ran twice";
  Script& script = machine.claims[attempt] = {launch.job_id()};
  *script.report.mutable_ref() = launch.ref();
}

void ModelCluster::obey(const pb::Control& control) {
  Machine& machine = machines_.at(control.node());
  const auto claim = machine.claims.find({control.ref().job_key(), control.ref().attempt()});
  if (!machine.is_connected || claim == machine.claims.end()) return;
  Script& script = claim->second;
  if (control.verb() == pb::Control::SIGNAL)
    events_ += fmt::format("signal {} to {}\n", control.signal(), script.job_id);
  if (control.verb() == pb::Control::TERMINATE && !script.report.has_result()) {
    pb::StepResult killed;
    killed.set_signal(SIGTERM);
    end_script(control.node(), script, killed);
  }
  if (control.verb() == pb::Control::FORGET) machine.claims.erase(claim);
}

void ModelCluster::end_script(const std::string& node, Script& script, const pb::StepResult& result) {
  *script.report.mutable_result() = result;
  script.report.mutable_result()->set_ended_ms(to_ms(now_));
  if (machines_.at(node).is_connected) core_->step_ended(node, script.report, now_);
}

void ModelCluster::finish(std::uint32_t job_id, std::uint32_t exit_code) {
  pb::StepResult result;
  result.set_exit_code(exit_code);
  for (auto& [name, machine] : machines_) {
    for (auto& [attempt, script] : machine.claims) {
      if (script.job_id != job_id || script.report.has_result()) continue;
      end_script(name, script, result);
      return settle();
    }
  }
  ADD_FAILURE() << "job " << job_id << " is not running on any node";
}

std::vector<std::uint32_t> ModelCluster::running_scripts() const {
  std::vector<std::uint32_t> ids;
  for (const auto& [name, machine] : machines_) {
    for (const auto& [attempt, script] : machine.claims) {
      if (!script.report.has_result()) ids.push_back(script.job_id);
    }
  }
  return ids;
}

void ModelCluster::pass(Duration time) {
  const Time until = now_ + time;
  while (now_ < until) {
    now_ = std::min(until, core_->next_wake());
    settle();
  }
}

void ModelCluster::disconnect(const std::string& node) {
  if (std::exchange(machines_.at(node).is_connected, false)) core_->node_disconnected(node, now_, now_);
  settle();
}

void ModelCluster::connect(const std::string& node) {
  machines_.at(node).is_connected = true;
  register_machine(node);
  settle();
}

void ModelCluster::reboot(const std::string& node) {
  disconnect(node);
  machines_.at(node).claims.clear();
  ++machines_.at(node).boots;
  connect(node);
}

void ModelCluster::set_memory(const std::string& node, std::uint64_t mib) {
  machines_.at(node).memory_mib = mib;
  connect(node);
}

pb::Reply ModelCluster::ask(const pb::Request& request, Uid uid) {
  pb::Reply reply = core_->answer(caller_for(uid), request, WaiterId{}, now_).value_or(pb::Reply{});
  settle();
  return reply;
}

pb::JobPage ModelCluster::queue() {
  pb::Request request;
  request.mutable_job_query();
  return core_->answer(caller_for(kRoot), request, WaiterId{}, now_).value_or(pb::Reply{}).job_page();
}

std::vector<pb::NodeView> ModelCluster::nodes() {
  pb::Request request;
  request.mutable_node_query();
  const pb::Reply reply = core_->answer(caller_for(kRoot), request, WaiterId{}, now_).value_or(pb::Reply{});
  return {reply.node_page().nodes().begin(), reply.node_page().nodes().end()};
}

// Adds up the jobs' own records, and so does not trust the scheduler's books.
void ModelCluster::check_allocations() {
  std::map<std::string, std::uint64_t> held;
  const pb::JobPage page = queue();
  for (const pb::JobRecord& job : page.jobs()) {
    if (!job.completing() && job.state() != pb::RUNNING && job.state() != pb::SUSPENDED) continue;
    for (const pb::Tres& license : job.allocation().licenses()) held[license.name()] += license.count();
    for (const pb::NodeShare& share : job.allocation().shares()) {
      if (job.state() != pb::SUSPENDED && !job.cpus_lent()) held[share.node() + " cpu"] += share.cpus();
      held[share.node() + " mem"] += share.memory_mib();
      for (const pb::GresShare& gres : share.gres())
        held[share.node() + gres.name() + gres.type()] += gres.count();
    }
  }
  for (const pb::NodeView& node : nodes()) {
    const pb::NodeSpec& spec = node.spec();
    EXPECT_EQ(held[spec.name() + " cpu"], node.allocated_cpus()) << spec.name();
    EXPECT_EQ(held[spec.name() + " mem"], node.allocated_memory_mib()) << spec.name();
    EXPECT_LE(node.allocated_cpus(), spec.cpus()) << spec.name();
    EXPECT_LE(node.allocated_memory_mib(), spec.memory_mib()) << spec.name();
    for (const pb::GresSpec& gres : spec.gres())
      EXPECT_LE(held[spec.name() + gres.name() + gres.type()], gres.count());
  }
  pb::Request request;
  request.mutable_cluster_query();
  const pb::Reply reply = core_->answer(caller_for(kRoot), request, WaiterId{}, now_).value_or(pb::Reply{});
  for (const auto& license : reply.cluster_view().licenses())
    EXPECT_LE(held[license.name()], license.total());
}

}  // namespace allot::core
