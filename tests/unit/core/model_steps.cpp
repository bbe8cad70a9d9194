// The part of ModelCluster that plays srun, salloc and the site's hooks.

#include <gtest/gtest.h>

#include "model/step.h"
#include "unit/core/model_cluster.h"

namespace allot::core {

void ModelCluster::keep_asking(pb::Request request) {
  const WaiterId waiter{++last_waiter_};
  if (request.has_create_step()) request.set_key(fmt::format("step {}", raw(waiter)));
  clients_[waiter] = std::move(request);
  ask_again(waiter);
  settle();
}

void ModelCluster::ask_again(WaiterId waiter) {
  if (const auto reply = core_->answer(caller_for(kRoot), clients_.at(waiter), waiter, now_))
    answers_.push_back({waiter, *reply});
}

void ModelCluster::take_answer(const Answer& answer) {
  const auto client = clients_.extract(answer.waiter);
  if (!client) return;
  if (answer.reply.has_failure()) events_ += answer.reply.failure().message() + "\n";
  if (!answer.reply.has_step_ticket()) return;
  const pb::StepTicket& ticket = answer.reply.step_ticket();
  for (const pb::Grant::Slot& slot : ticket.draft().slots()) {
    if (!slot.has_ended()) start_on(slot.share().node(), slot.boot_id(), slot.ref(), ticket.job_id());
  }
  const WaiterId waiter{++last_waiter_};
  pb::Watch& watch = *clients_[waiter].mutable_watch();
  watch.set_job_id(ticket.job_id());
  watch.set_held_step(ticket.step());
  watch.set_until(pb::Watch::ENDING);
  watch.set_known_losses(UINT32_MAX);
  ask_again(waiter);
}

void ModelCluster::lose_client(std::uint32_t job_id, std::optional<std::uint32_t> step, bool has_exited) {
  std::erase_if(clients_, [&](const auto& client) {
    const pb::Watch& watch = client.second.watch();
    if (watch.job_id() != job_id ||
        (step ? watch.holds_job() || watch.held_step() != *step : !watch.holds_job()))
      return false;
    core_->forget_waiter(client.first, has_exited, now_);
    return true;
  });
  settle();
}

void ModelCluster::finish_step(std::uint32_t job_id, std::uint32_t step, const std::string& only_node,
                               const pb::StepResult& result) {
  for (auto& [name, machine] : machines_) {
    if (!only_node.empty() && name != only_node) continue;
    for (auto& [attempt, script] : machine.claims) {
      if (script.job_id == job_id && std::get<2>(attempt) == step && !script.report.has_result())
        end_script(name, script, result);
    }
  }
  settle();
}

void ModelCluster::finish_node_hooks(const std::string& node, bool succeed) {
  Machine& machine = machines_.at(node);
  for (auto& [attempt, script] : machine.claims) {
    if (std::get<2>(attempt) != model::kExternStep || script.report.has_result()) continue;
    pb::StepResult result;
    if (script.is_in_epilog) {
      if (!succeed) result.set_epilog_error("exit 1");
      end_script(node, script, result);
    } else if (!script.report.is_ready() && !succeed) {
      result.set_prolog_error("exit 1");
      end_script(node, script, result);
    } else {
      script.report.set_is_ready(true);
      if (machine.is_connected) core_->step_reported(node, script.report, now_);
    }
  }
  settle();
}

void ModelCluster::finish_controller_hooks(bool succeed) {
  for (const HookRef& hook : std::exchange(hooks_, {}))
    core_->hook_ended(hook, succeed ? Result<>() : fail("exit 1"), now_);
  settle();
}

void ModelCluster::finish_fence(const std::string& node, bool succeed) {
  if (fences_.erase(node) > 0) core_->fence_ended(node, succeed ? Result<>() : fail("exit 1"), now_);
  settle();
}

void ModelCluster::set_fault(const std::string& node, const std::string& fault) {
  machines_.at(node).faults.Clear();
  if (!fault.empty()) machines_.at(node).faults.add_faults(fault);
  core_->faults_changed(node, machines_.at(node).faults, now_);
  settle();
}

void ModelCluster::set_clock(Duration forward) {
  now_ += forward;
  core_->clock_was_set(forward, now_);
  settle();
}

std::size_t ModelCluster::claims() const {
  std::size_t count = 0;
  for (const auto& [name, machine] : machines_) count += machine.claims.size();
  return count;
}

// Steps that do not overlap share no CPU, and have none that their job lacks.
void ModelCluster::check_steps(const pb::JobPage& page) {
  std::set<std::tuple<std::uint64_t, std::string, std::uint32_t>> used;
  for (const pb::StepRecord& step : page.steps()) {
    const auto job = std::ranges::find(page.jobs(), step.job_key(), &pb::JobRecord::key);
    ASSERT_TRUE(job->completing() || job->state() == pb::RUNNING || job->state() == pb::SUSPENDED);
    if (step.request().overlap() || step.step() >= model::kFirstTransferStep) continue;
    for (const pb::NodeShare& share : step.shares()) {
      for (int range = 0; range < share.cpu_ranges_size(); range += 2) {
        for (std::uint32_t cpu = share.cpu_ranges(range); cpu <= share.cpu_ranges(range + 1); ++cpu)
          EXPECT_TRUE(used.emplace(step.job_key(), share.node(), cpu).second) << "step " << step.step();
      }
    }
  }
}

}  // namespace allot::core
