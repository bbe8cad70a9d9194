#include "unit/core/model_cluster.h"

#include <csignal>

#include <gtest/gtest.h>

#include "config/load.h"
#include "model/change_kinds.h"
#include "model/job_facts.h"
#include "model/step.h"

namespace allot::core {

Caller ModelCluster::caller_for(Uid uid) {
  return {uid,     Gid{raw(uid)}, {"login", model::CertificateRole::admin}, fmt::format("user{}", raw(uid)),
          "users", {"users"}};
}

ModelCluster::Attempt ModelCluster::attempt_of(const pb::StepRef& ref) {
  return {ref.job_key(), ref.attempt(), ref.has_step() ? ref.step() : model::kBatchStep};
}

ModelCluster::ModelCluster(std::string slurm_conf) : slurm_conf_(std::move(slurm_conf)) { restart(); }

void ModelCluster::start_controller() {
  const std::string_view text = slurm_conf_;
  const std::size_t own = std::min(text.find("\n# allot.conf\n"), text.size());
  auto loaded = config::load_text(text.substr(0, own), {}, {}, {.allot_conf = text.substr(own)});
  if (!loaded) throw std::invalid_argument(loaded.error().message);
  for (const pb::NodeSpec& node : loaded->config.nodes) machines_.try_emplace(node.name());
  core_ = std::make_unique<Core>(
      Site{.config = std::move(loaded->config), .administrators = {kRoot}, .most_decoded = 0});
  for (const auto& [name, value] : store_) {
    const auto restored = core_->restore(name.first, name.second, value);
    EXPECT_TRUE(restored) << restored.error().message;
  }
  core_->restored(now_);
  core_->take_charge(now_);
  for (const auto& [name, machine] : machines_) {
    if (machine.is_connected) register_machine(name);
  }
  hooks_.clear();
  fences_.clear();
  answers_.clear();
  for (const auto& [waiter, request] : clients_) ask_again(waiter);
}

void ModelCluster::restart(const std::string& new_slurm_conf) {
  if (!new_slurm_conf.empty()) slurm_conf_ = new_slurm_conf;
  start_controller();
  settle();
}

bool ModelCluster::report_licenses(std::string_view server, const model::LicenseReport& report) {
  core_->licenses_reported(server, report, now_);
  const bool is_stored = core_->has_changes();
  settle();
  return is_stored;
}

void ModelCluster::register_machine(const std::string& name) {
  const Machine& machine = machines_.at(name);
  pb::NodeReport report;
  report.set_name(name);
  report.set_boot_id(std::to_string(machine.boots));
  report.set_peer_port(1);
  *report.mutable_faults() = machine.faults;
  report.mutable_hardware()->set_cpus(1024);
  report.mutable_hardware()->set_memory_mib(machine.memory_mib);
  for (const auto& [attempt, script] : machine.claims) *report.add_steps() = script.report;
  core_->node_registered(report, now_);
}

void ModelCluster::settle() {
  for (bool is_busy = true; is_busy;) {
    core_->advance(now_);
    std::vector<Effect> effects = core_->take_effects();
    for (Answer& answer : std::exchange(answers_, {})) effects.emplace_back(std::move(answer));
    is_busy = !effects.empty() || core_->next_wake() <= now_;
    const Crash crash = core_->has_changes() ? std::exchange(crash_, Crash::none) : Crash::none;
    const pb::Commit commit = crash == Crash::before_commit ? pb::Commit{} : core_->take_changes();
    for (const pb::Change& change : commit.changes()) store(change);
    if (crash == Crash::none) {
      for (const Effect& effect : effects) perform(effect);
    } else {
      start_controller();
      is_busy = true;
    }
  }
  check_allocations();
}

void ModelCluster::store(const pb::Change& change) {
  if (!change.has_value()) {
    store_.erase({change.kind(), change.key()});
  } else if (!model::is_for_history_alone(change.kind())) {
    store_[{change.kind(), change.key()}] = change.value();
  }
  const bool is_job = change.kind() == pb::Change::JOB || change.kind() == pb::Change::PAST_ATTEMPT;
  if (pb::JobRecord job; is_job && change.has_value() && job.ParseFromString(change.value()))
    attempts_[{job.key(), job.attempt()}] = job;
  pb::StepRecord step;
  if (change.kind() == pb::Change::STEP && step.ParseFromString(change.value()) && step.has_end_ms() &&
      !step.is_hidden())
    events_ += fmt::format("step {} {}\n", model::step_name(step.step()), model::state_name(step.state()));
}

void ModelCluster::perform(const Effect& effect) {
  if (const auto* mail = std::get_if<Mail>(&effect))
    events_ += fmt::format("mail {}: {}\n", mail->recipient, mail->subject);
  if (const auto* control = std::get_if<pb::Control>(&effect)) obey(*control);
  if (const auto* answer = std::get_if<Answer>(&effect)) take_answer(*answer);
  if (const auto* hook = std::get_if<RunHook>(&effect)) hooks_.push_back(hook->ref);
  if (const auto* fence = std::get_if<RunFence>(&effect);
      fence != nullptr && core_->confirm_fence(fence->node, now_)) {
    EXPECT_TRUE(fences_.insert(fence->node).second);
    events_ += fmt::format("fence {}\n", fence->node);
  }
  if (const auto* forget = std::get_if<Forget>(&effect)) obey(forget->control());
  if (const auto* order = std::get_if<LaunchEffect>(&effect)) {
    const pb::Launch launch = order->decoded();
    start_on(order->node, launch.boot_id(), launch.ref(), launch.job_id());
  }
}

void ModelCluster::start_on(const std::string& node, const std::string& boot_id, const pb::StepRef& ref,
                            std::uint32_t job_id) {
  Machine& machine = machines_.at(node);
  const Attempt attempt = attempt_of(ref);
  if (!machine.is_connected || boot_id != std::to_string(machine.boots) || machine.claims.contains(attempt))
    return;
  EXPECT_TRUE(ever_run_.emplace(ref.has_step() ? node : "", attempt).second)
      << "job " << job_id << " ran twice";
  Script& script = machine.claims[attempt] = {job_id};
  *script.report.mutable_ref() = ref;
}

void ModelCluster::obey(const pb::Control& control) {
  Machine& machine = machines_.at(control.node());
  const Attempt attempt = attempt_of(control.ref());
  const bool is_terminate = control.verb() == pb::Control::TERMINATE;
  const bool is_known = machine.claims.contains(attempt);
  if (!machine.is_connected || (!is_known && !is_terminate)) return;
  Script& script = machine.claims[attempt];
  *script.report.mutable_ref() = control.ref();
  if (control.verb() == pb::Control::SIGNAL) {
    events_ += fmt::format("signal {} to {}{}\n", control.signal(), script.job_id,
                           control.ref().has_step() ? "." + model::step_name(control.ref().step()) : "");
  }
  if (is_terminate && is_known && control.ref().step() == model::kExternStep) {
    script.is_in_epilog = true;
  } else if (is_terminate && !script.report.has_result()) {
    pb::StepResult killed;
    killed.set_signal(SIGTERM);
    killed.set_interrupted(true);
    killed.set_lost(!is_known && !control.ref().has_step());
    end_script(control.node(), script, killed);
  }
  if (control.verb() == pb::Control::FORGET) machine.claims.erase(attempt);
}

void ModelCluster::end_script(const std::string& node, Script& script, const pb::StepResult& result) {
  *script.report.mutable_result() = result;
  script.report.mutable_result()->set_ended_ms(to_ms(now_));
  if (machines_.at(node).is_connected) core_->step_reported(node, script.report, now_);
}

void ModelCluster::finish(std::uint32_t job_id, std::uint32_t exit_code) {
  pb::StepResult result;
  result.set_exit_code(exit_code);
  for (auto& [name, machine] : machines_) {
    for (auto& [attempt, script] : machine.claims) {
      if (script.job_id != job_id || script.report.has_result() || script.report.ref().has_step()) continue;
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
      if (!script.report.has_result() && !script.report.ref().has_step()) ids.push_back(script.job_id);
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
  request.mutable_job_query()->set_with_steps(true);
  pb::JobPage all;
  do {
    request.mutable_job_query()->set_cursor(all.cursor());
    all.clear_cursor();
    all.MergeFrom(
        core_->answer(caller_for(kRoot), request, WaiterId{}, now_).value_or(pb::Reply{}).job_page());
  } while (all.has_cursor());
  return all;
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
  check_steps(page);
  for (const pb::JobRecord& job : page.jobs()) {
    if (!job.completing() && job.state() != pb::RUNNING && job.state() != pb::SUSPENDED) continue;
    for (const pb::Tres& license : job.allocation().licenses()) held[license.name()] += license.count();
    int place = 0;
    for (const pb::NodeShare& share : job.allocation().shares()) {
      if (std::ranges::count(job.released_shares(), place++) > 0) continue;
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
  for (const auto& license : reply.cluster_view().licenses()) {
    // A share of a pool may shrink beneath its jobs.
    EXPECT_LE(held[license.name()], license.has_remote() ? license.used() : license.total());
  }
}

}  // namespace allot::core
