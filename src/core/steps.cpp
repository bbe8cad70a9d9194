#include "core/steps.h"

#include <csignal>

#include "core/components.h"
#include "core/lifecycle.h"
#include "core/watch.h"
#include "model/make_reason.h"
#include "model/report_sizes.h"
#include "model/step.h"

namespace allot::core {
namespace {

Duration time_run(const State& state, const pb::JobRecord& job) {
  return state.now - from_ms(job.start_ms() + job.suspended_total_ms() + job.clock_shift_ms());
}

void add_step_result(pb::StepRecord& record, const std::string& node, const pb::StepResult& result) {
  if (model::shell_status(result.exit_code(), result.signal()) >
      model::shell_status(record.exit_code(), record.signal())) {
    record.set_exit_code(result.exit_code());
    record.set_signal(result.signal());
  }
  model::add_usage(*record.mutable_usage(), node, result);
  if (result.interrupted()) record.set_was_interrupted(true);
  // A client that has heard the end may exit before the nodes report it.
  if (!record.was_interrupted() && record.reason().code() == pb::Reason::CLIENT_GONE) record.clear_reason();
  if (result.has_out_of_memory()) {
    *record.mutable_reason() = overrun_reason(node, result.out_of_memory());
  } else if (const std::string& error = result.has_launch_error()   ? result.launch_error()
                                        : result.has_prolog_error() ? result.prolog_error()
                                                                    : result.epilog_error();
             !error.empty() && !record.has_reason()) {
    *record.mutable_reason() =
        model::make_reason(pb::Reason::LAUNCH_FAILURE, error.substr(0, model::kLaunchErrorBytes));
  }
}

pb::JobState final_state_of(const pb::StepRecord& record) {
  const pb::Reason::Code reason = record.reason().code();
  if (reason == pb::Reason::OUT_OF_MEMORY) return pb::OUT_OF_MEMORY;
  if (reason == pb::Reason::LAUNCH_FAILURE) return pb::FAILED;
  if (reason == pb::Reason::NODE_DOWN) return pb::NODE_FAIL;
  if (record.step() == model::kExternStep) return pb::COMPLETED;
  if (record.was_interrupted() && record.has_ending()) return record.ending();
  if (record.signal() != 0) return pb::CANCELLED;
  return record.exit_code() != 0 ? pb::FAILED : pb::COMPLETED;
}

void tell_job_of_end(State& state, Job& job, const pb::StepRecord& step) {
  pb::JobRecord& record = job.mutable_record();
  if (step.state() == pb::OUT_OF_MEMORY && !record.has_step_overrun()) {
    *record.mutable_step_overrun() = step.reason();
    state.save(job);
  }
  if (step.step() < model::kFirstTransferStep &&
      model::shell_status(step.exit_code(), step.signal()) >
          model::shell_status(record.derived_exit_code(), record.derived_signal())) {
    record.set_derived_exit_code(step.exit_code());
    record.set_derived_signal(step.signal());
    state.save(job);
  }
}

void finish_step(State& state, Job& job, Step& step) {
  pb::StepRecord& record = step.record;
  record.set_state(final_state_of(record));
  record.set_end_ms(to_ms(state.now));
  if (!record.was_interrupted()) record.clear_cancelled_by();
  record.clear_ended_shares();
  record.clear_unready_shares();
  tell_job_of_end(state, job, record);
  state.journal.put(pb::Change::STEP, record.key(), record.SerializeAsString());
  state.journal.erase(pb::Change::STEP, record.key());
  job.work->steps.erase(step.number());
  state.follow_ups.works.insert(job.key());
}

}  // namespace

Work& work_of(Job& job) {
  if (!job.work) job.work = std::make_unique<Work>();
  return *job.work;
}

Step* find_step(const Job& job, std::uint32_t number) {
  if (!job.work) return nullptr;
  const auto found = job.work->steps.find(number);
  return found == job.work->steps.end() ? nullptr : &found->second;
}

pb::StepRef ref_of(const Job& job, const Step& step) {
  pb::StepRef ref = batch_step_of(job);
  ref.set_step(step.number());
  return ref;
}

std::vector<StepPart> parts_of_step(const State& state, const Job& job, std::uint32_t number) {
  if (Step* own = find_step(job, number); own != nullptr && own->record.components().empty())
    return {{state.find_job(job.key()), own}};
  std::vector<StepPart> parts;
  for (Job* component : components_of(state, job)) {
    if (Step* step = find_step(*component, number)) parts.push_back({component, step});
  }
  return parts;
}

Step& enter_step(const State& state, Job& job, pb::StepRecord record) {
  const std::uint32_t number = record.step();
  Step& step = work_of(job).steps[number] = {.record = std::move(record), .attendance = {0, state.now}};
  for (int share = 0; share < step.record.shares_size(); ++share)
    step.open_shares.emplace(step.record.shares(share).node(), share);
  for (const std::uint32_t share : step.record.ended_shares())
    step.open_shares.erase(step.record.shares(static_cast<int>(share)).node());
  return step;
}

Step& start_step(State& state, Job& job, pb::StepRecord record) {
  record.set_key(state.new_key());
  record.set_job_key(job.record().key());
  record.set_attempt(job.record().attempt());
  record.set_state(pb::RUNNING);
  record.set_start_ms(to_ms(state.now));
  record.set_job_run_ms(time_run(state, job.record()).count());
  Step& step = enter_step(state, job, std::move(record));
  save(state, job, step);
  review_steps_by(state, job,
                  std::min(step_deadline(state, job, step), state.now + state.settings().steps.client_grace));
  return step;
}

void save(State& state, const Job& job, const Step& step) {
  state.journal.steps.emplace(job.key(), step.number());
  ++state.journal.edits;
}

Result<> require_to_run_steps(const Actor& actor, const Job& job) {
  const bool is_elsewhere = actor.standing == Standing::node &&
                            std::ranges::count(job.record().allocation().shares(), actor.caller.via.name,
                                               &pb::NodeShare::node) == 0;
  return actor.require(Operation::run_step,
                       is_elsewhere ? Ownership::other : actor.ownership_of(job.owner()));
}

void stop_step(State& state, const Job& job, std::uint32_t number, const StepStop& stop) {
  for (const auto& [owner, step] : parts_of_step(state, job, number)) {
    if (step->is_ending() && !stop.at_once) continue;
    if (pb::StepRecord& record = step->record; !step->is_ending()) {
      record.set_ending(stop.state);
      if (stop.by) record.set_cancelled_by(raw(*stop.by));
      if (stop.reason.has_code() && !record.has_reason()) *record.mutable_reason() = stop.reason;
    }
    save(state, *owner, *step);
    for (const auto& [node, share] : step->open_shares)
      send_step_terminate(state, *owner, *step, node, stop.at_once);
  }
  note_step_news(state, job, number);
}

void send_step_terminate(State& state, const Job& job, const Step& step, const std::string& node,
                         bool at_once) {
  pb::Control& control = send_control(state, node, ref_of(job, step), pb::Control::TERMINATE);
  const pb::JobState ending = step.record.ending();
  control.set_cause(
      std::string(ending == pb::CANCELLED ? terminate_cause(job.record()) : terminate_cause(ending)));
  if (at_once) control.set_signal(SIGKILL);
}

void control_step(State& state, const Job& job, const Step& step, const pb::Control& control) {
  for (const auto& [node, share] : step.open_shares)
    send_control(state, node, ref_of(job, step), control.verb()).MergeFrom(control);
  ++state.journal.edits;  // No record changes, yet a retry must not signal twice.
}

void close_share(State& state, Job& job, Step& step, const std::string& node, const pb::StepResult* result) {
  step.record.add_ended_shares(static_cast<std::uint32_t>(step.open_shares.at(node)));
  if (result != nullptr) {
    add_step_result(step.record, node, *result);
  } else {
    step.record.set_was_interrupted(true);
    note_step_news(state, job, step.number());
  }
  step.open_shares.erase(node);
  save(state, job, step);
  if (job.record().completing()) note_node_done(state, job);
  if (!step.open_shares.empty()) return;

  // The parts of a heterogeneous step end together, so that all of its grants list the same slots.
  const std::uint32_t number = step.number();
  const std::vector<StepPart> parts = parts_of_step(state, job, number);
  if (!std::ranges::all_of(parts, [](const StepPart& part) { return part.step->open_shares.empty(); }))
    return;
  announce_step_end(state, job, number, final_state_of(step.record));
  for (const StepPart& part : parts) finish_step(state, *part.job, *part.step);
  state.follow_ups.freed_by_steps.insert(leader_of(state, job).key());
}

Time step_deadline(const State& state, const Job& job, const Step& step) {
  const std::uint32_t minutes = step.record.request().time_limit_minutes();
  if (minutes == 0 || minutes == kUnlimited || step.is_ending() || job.record().state() != pb::RUNNING)
    return kNever;
  return state.now + Duration{step.record.job_run_ms()} + std::chrono::minutes{minutes} -
         time_run(state, job.record());
}

}  // namespace allot::core
