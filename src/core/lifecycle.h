#pragma once

#include "core/state.h"

// The steps of a job's life. An attempt holds its resources from start_job() until conclude().
namespace allot::core {

// Starts the job, or the first task of a folded one, unless its array's throttle forbids.
void start_job(State& state, sched::Start start);

// Asks the job's first node to run it. Asking again is safe.
void send_launch(State& state, const Job& job);

struct Stop {
  pb::JobState state = pb::CANCELLED;
  pb::Reason reason;
  std::optional<Uid> by;
  std::string failed_node;
  bool requeue = false;
  bool at_once = false;  // SIGKILL, with no SIGTERM before it.
};

// Settles how a waiting, running or suspended job ends. One that has processes is completing until its node
// reports that they are gone.
void stop_job(State& state, Job& job, const Stop& stop);

// The attempt is over: with the result from its node, or without one if the node can give none.
void conclude(State& state, Job& job, const std::optional<pb::StepResult>& result);

// A result has come for the attempt that this job was requeued from, and before it could start again.
void withdraw_requeue(State& state, Job& job, const pb::StepResult& result);

// Returns an ended attempt's job to the queue.
void begin_next_attempt(State& state, Job& job);

// A node of a job that holds resources is lost. If `is_gone`, nothing more will be heard from it.
void fail_node_under(State& state, Job& job, const std::string& node, bool is_gone, std::string_view cause);

pb::StepRef batch_step_of(const Job& job);
pb::Control& send_control(State& state, const std::string& node, const pb::StepRef& step,
                          pb::Control::Verb verb);
void send_signal(State& state, const Job& job, std::uint32_t signal, pb::JobAction::Target target);
void send_terminate(State& state, const Job& job, bool at_once);

void preempt(State& state, const sched::Preempt& decision);
bool is_requeued_when_preempted(const State& state, const Job& job);
void stop_preempted(State& state, Job& job);  // Once it has had any grace time.

void set_suspension(State& state, Job& job, bool suspend);

// Ends a suspension in progress, and adds it to the total.
void close_suspension(pb::JobRecord& record, Time now);

// What a JobWait is told, once the job or the whole array has ended.
std::optional<std::uint32_t> final_status(State& state, JobId id);

}  // namespace allot::core
