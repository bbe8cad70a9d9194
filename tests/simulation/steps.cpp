// What allot-step does, as far as an agent can tell.

#include <csignal>

#include "simulation/cluster.h"
#include "step/spool.h"

namespace allot::simulation {

void Machine::take_order(Step& step, const pb::StepOrder& order) {
  if (order.has_launch()) launch(step, order.launch(), order.generation());
  if (order.has_control() && step.running) control(step, order.control());
  if (order.has_sweep()) sweep(step, order.sweep().ref());
}

void Machine::launch(Step& step, const pb::Launch& launch, std::uint64_t generation) {
  const std::string label = label_of(launch.ref());
  if (generation != generation_ && !world_.has(Flaw::claims_for_dead_agent))
    return finish(step, step::node_fault("another agent has taken over"));
  if (claims_.contains(label)) return finish(step, step::node_fault("the claim exists"));
  auto& [ref, claim] = claims_[label];
  ref = launch.ref();
  claim.set_step_name(step.name);
  claim.set_kernel_boot_id(kernel_boot_id_);
  world_.say(name_, "starts {}", label);
  step.running = ref;
  cluster_.referee.started(launch);
  ref.has_step() ? run_prolog(step) : run_script(step);
}

// A few run into their time limit, which is a minute.
void Machine::run_script(Step& step) {
  const Duration longest = world_.one_in(2) ? 1s : world_.one_in(10) ? 90s : 25s;
  const Action exit = [this, &step] {
    if (!step.running) return;
    pb::StepResult result;
    result.set_exit_code(world_.one_in(3) ? 1 + world_.below(100) : 0);
    cluster_.referee.exited(*step.running, result.exit_code());
    finish(step, result);
  };
  kernel_.after(world_.between(1ms, longest),
                [&step, exit] { step.is_suspended ? void(step.on_resume = exit) : exit(); });
}

void Machine::run_prolog(Step& step) {
  kernel_.after(world_.between(1ms, 1s), [this, &step] {
    if (!step.running || !step.is_alive || step.is_ending) return;
    if (world_.strikes("hooks failed", 60)) {
      pb::StepResult result;
      result.set_prolog_error("exit 1");
      return finish(step, result);
    }
    claims_.at(label_of(*step.running)).second.set_is_ready(true);
    pb::StepOutcome news;
    news.set_is_ready(true);
    tell_agent(step, news);
  });
}

void Machine::control(Step& step, const pb::Control& control) {
  if (step.is_ending) return;
  if (control.verb() == pb::Control::SUSPEND) step.is_suspended = true;
  if (control.verb() == pb::Control::RESUME) {
    step.is_suspended = false;
    if (step.on_resume) std::exchange(step.on_resume, {})();
  }
  if (control.verb() != pb::Control::TERMINATE) return;
  step.is_ending = true;
  const Duration longest = world_.strikes("processes slow to die", 12) ? 15s : 1s;
  kernel_.after(world_.between(1ms, longest), [this, &step] {
    if (!step.running) return;
    pb::StepResult result;
    result.set_interrupted(true);
    if (!step.running->has_step()) result.set_signal(SIGTERM);
    finish(step, result);
  });
}

void Machine::sweep(Step& step, const pb::StepRef& ref) {
  for (auto& [name, other] : steps_) {
    if (other.running && label_of(*other.running) == label_of(ref)) stop_processes(other);
  }
  pb::StepResult result;
  result.set_lost(true);
  finish(step, result);
}

void Machine::finish(Step& step, pb::StepResult result) {
  const std::optional<pb::StepRef> ref = step.running;
  stop_processes(step);
  if (!std::exchange(step.is_alive, false)) return;
  result.set_ended_ms(to_ms(wall_time()));
  if (const auto claim = ref ? claims_.find(label_of(*ref)) : claims_.end(); claim != claims_.end())
    *claim->second.second.mutable_result() = result;
  pb::StepOutcome outcome;
  *outcome.mutable_result() = std::move(result);
  tell_agent(step, outcome);
}

void Machine::stop_processes(Step& step) {
  if (!step.running) return;
  world_.say(name_, "has no more of {}", label_of(*step.running));
  cluster_.referee.stopped(name_, *std::exchange(step.running, std::nullopt));
}

void Machine::tell_agent(Step& step, std::optional<pb::StepOutcome> outcome) {
  if (!agent_ || step.listener != generation_) return;
  step.last_outcome = std::max(step.last_outcome, world_.now() + world_.between(1ms, 5ms));
  agent_process_.after(
      step.last_outcome - world_.now(), [this, name = step.name, outcome = std::move(outcome)] {
        outcome ? agent_->attempts().take_outcome(name, *outcome) : agent_->attempts().take_disconnect(name);
      });
}

}  // namespace allot::simulation
