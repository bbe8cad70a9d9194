#pragma once

#include "core/state.h"

// The life of a step on its nodes. The batch step is part of its job, and not one of these.
namespace allot::core {

Work& work_of(Job& job);  // Made if need be.
Step* find_step(const Job& job, std::uint32_t number);
pb::StepRef ref_of(const Job& job, const Step& step);

// The step of this number in whichever components of the job have a part of it, in the order of its parts.
struct StepPart {
  Job* job = nullptr;
  Step* step = nullptr;
};
std::vector<StepPart> parts_of_step(const State& state, const Job& job, std::uint32_t number);

// Takes in a stored record, or a new one once start_step() has completed it.
Step& enter_step(const State& state, Job& job, pb::StepRecord record);
Step& start_step(State& state, Job& job, pb::StepRecord record);
void save(State& state, const Job& job, const Step& step);

// Root on a compute node may run steps only in its own jobs on that node, as a script of root's does.
Result<> require_to_run_steps(const Actor& actor, const Job& job);

struct StepStop {
  pb::JobState state = pb::CANCELLED;
  pb::Reason reason;
  std::optional<Uid> by;
  bool at_once = false;
};

// Ends every part of a step of tasks, unless it is being ended already and `at_once` is not set.
void stop_step(State& state, const Job& job, std::uint32_t number, const StepStop& stop);
void send_step_terminate(State& state, const Job& job, const Step& step, const std::string& node,
                         bool at_once);

// Sends a control to each node on which the step has not ended.
void control_step(State& state, const Job& job, const Step& step, const pb::Control& control);

// The step is over on this node, with its result or without one. It is gone if that was the last of its
// nodes.
void close_share(State& state, Job& job, Step& step, const std::string& node, const pb::StepResult* result);

// When the step's own time limit falls, if its job keeps running.
Time step_deadline(const State& state, const Job& job, const Step& step);

}  // namespace allot::core
