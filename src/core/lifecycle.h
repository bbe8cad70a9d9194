#pragma once

#include "core/state.h"

// The steps of a job's life. An attempt holds its resources from start_job() until conclude().
namespace allot::core {

// Starts the job, or the first task of a folded one, unless its array's throttle forbids.
void start_job(State& state, sched::Start start);

// The prologs. Work begins, and the script is launched, once those of every component have succeeded.
bool needs_extern_step(const model::Settings& settings);
void prepare_job(State& state, Job& job);
void begin_work_if_prepared(State& state, const Job& job);
void run_controller_hook(State& state, const Job& job);  // The one that its stage calls for.
void take_hook_result(State& state, const HookRef& hook, const Result<>& outcome);
void take_readiness(State& state, Job& job, Step& keeper, const std::string& node);
void fail_preparation(State& state, Job& job, const std::string& cause);
pb::Reason prolog_reason(const Job& job);

// Asking a node again is safe.
void describe_launch(const State& state, const Job& job, pb::Launch& launch);  // Script or extern step.
LaunchEffect& add_launch(State& state, const Job& job, const pb::Launch& launch,
                         std::string encoded_rest = {});
void send_launch(State& state, const Job& job);
void send_extern_launches(State& state, const Job& job, std::string_view only_node = {});
void send_extern_terminate(State& state, const Job& job, const std::string& node);

struct Stop {
  pb::JobState state = pb::CANCELLED;
  pb::Reason reason;
  std::optional<Uid> by;
  std::string failed_node;
  bool requeue = false;
  bool at_once = false;  // SIGKILL, with no SIGTERM before it.
};

// Settles how a waiting, running or suspended job ends. One that has processes is completing until its nodes
// report that they are gone.
void stop_job(State& state, Job& job, const Stop& stop);

// The script has ended, or the client has released the job.
void end_work(State& state, Job& job, const pb::StepResult& result);

// For a completing job.
bool has_anything_to_wind_down(const State& state, const Job& job);
void wind_down(State& state, Job& job, bool at_once);
void continue_winding_down(State& state, Job& job);  // Ends in conclude().
void start_epilog_if_due(State& state, const Job& job, const std::string& node);
void note_node_done(State& state, Job& job);
Time wind_down_deadline(const State& state, const Job& job);
pb::Reason cleaning_reason(const State& state, const Job& job);

// Stops awaiting the job's script and steps on this node, and returns them.
std::vector<pb::StepRef> abandon_node(State& state, Job& job, const std::string& node);

// The attempt is over, and holds nothing more.
void conclude(State& state, Job& job);

// A result has come for the attempt that this job was requeued from, and before it could start again.
void withdraw_requeue(State& state, Job& job, const pb::StepResult& result);

// Returns an ended attempt's job to the queue.
void begin_next_attempt(State& state, Job& job);
void delay_next_attempt(State& state, Job& job, Duration delay);  // Call it within an edit.

// A node of a job that holds resources is lost. If `is_gone`, nothing more will be heard from it.
void fail_node_under(State& state, Job& job, const std::string& node, bool is_gone, std::string_view cause);

pb::StepRef batch_step_of(const Job& job);
pb::Control& send_control(State& state, const std::string& node, const pb::StepRef& step,
                          pb::Control::Verb verb);
pb::Control signal_control(std::uint32_t signal, pb::JobAction::Target target);
void send_signal(State& state, const Job& job, std::uint32_t signal, pb::JobAction::Target target);
void send_terminate(State& state, const Job& job, bool at_once);  // To the script.

// For the notice that tells a user why processes are being ended.
std::string_view terminate_cause(pb::JobState ending);
std::string_view terminate_cause(const pb::JobRecord& record);
pb::Reason overrun_reason(const std::string& node, const pb::MemoryOverrun& overrun);

void preempt(State& state, const sched::Preempt& decision);
bool is_requeued_when_preempted(const State& state, const Job& job);
void stop_preempted(State& state, Job& job);  // Once it has had any grace time.

void set_suspension(State& state, Job& job, bool suspend);

// Ends a suspension in progress, and adds it to the total.
void close_suspension(pb::JobRecord& record, Time now);

// What a JobWait is told, once the job or the whole array has ended.
std::optional<std::uint32_t> final_status(State& state, JobId id);

}  // namespace allot::core
