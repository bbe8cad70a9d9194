#include "base/text.h"
#include "core/arrays.h"
#include "core/charging.h"
#include "core/job_variables.h"
#include "core/lifecycle.h"
#include "core/mail.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "model/step.h"

namespace allot::core {
namespace {

bool propagates(const pb::Invocation& invocation, const model::Settings& settings, const std::string& limit) {
  if (!invocation.has_propagate()) return std::ranges::count(settings.unpropagated_limits, limit) == 0;
  return invocation.propagate() == "ALL" || std::ranges::count(split_list(invocation.propagate()), limit) > 0;
}

// Appends those that propagate to an encoded Launch. An earlier release left them in the invocation.
void add_limits(const State& state, const pb::Submission& submission, std::string& launch) {
  const pb::Invocation& invocation = submission.request().invocation();
  pb::Launch all;
  if (submission.has_limits_key()) {
    const std::string& encoded = *state.contents.at(submission.limits_key()).bytes;
    if (!invocation.has_propagate() && state.settings().unpropagated_limits.empty()) {
      launch += encoded;
      return;
    }
    const bool is_decoded = all.ParseFromString(encoded);
    ALLOT_ASSERT(is_decoded);
  }
  pb::Launch chosen;
  for (const pb::ResourceLimit& limit : submission.has_limits_key() ? all.limits() : invocation.limits()) {
    if (propagates(invocation, state.settings(), limit.name())) *chosen.add_limits() = limit;
  }
  chosen.AppendToString(&launch);
}

// A job never runs past its deadline.
std::uint32_t granted_minutes(const State& state, const Job& job, std::uint32_t minutes) {
  if (job.request().deadline_ms() == 0) return minutes;
  const auto left =
      std::chrono::floor<std::chrono::minutes>(from_ms(job.request().deadline_ms()) - state.now);
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(left.count(), 1, minutes));
}

void mark_running(State& state, const Job& waiting, sched::Start& start, pb::JobRecord& record) {
  record.set_state(pb::RUNNING);
  record.set_start_ms(to_ms(state.now));
  record.set_partition(start.shape->partition().spec.name());
  if (const std::string& name = start.shape->lane->reservation_name; !name.empty())
    record.set_reservation(name);
  record.set_priority(start.priority);
  record.set_time_limit_minutes(granted_minutes(state, waiting, start.minutes));
  *record.mutable_allocation() = std::move(start.allocation);
  set_price(state, waiting.submission->record(), record);
  record.set_boot_id(state.node_named(record.allocation().shares(0).node()).record.boot_id());
  record.clear_dependencies();
  record.clear_reason();
  record.clear_silent_attempt();
  record.clear_unfenced_nodes();
}

void follow_start(State& state, Job& job, const sched::Start& start) {
  ++state.tally.started;
  if (start.is_backfill) ++state.tally.backfilled;
  prepare_job(state, job);
  send_mail(state, job, pb::MAIL_BEGIN);
  if (job.array != nullptr && !job.array->record.begun()) {
    job.array->record.set_begun(true);
    state.save(*job.array);
  }
  state.follow_ups.progressed.push_back(job.key());
}

void allocate_job(State& state, sched::Start& start) {
  Job& job = *state.find_job(start.job);
  edit(state, job, [&](pb::JobRecord& record) { mark_running(state, job, start, record); });
  if (job.submission->users == 1) job.submission->shapes = Shapes();
  follow_start(state, job, start);
}

// While nothing else waits, further tasks follow the first at once, and the folded record is queued again
// only when they stop.
void start_tasks(State& state, Job& folded, sched::Start first) {
  const sched::Candidate& queued = *folded.entries.queued;
  const sched::Party party = queued.credentials.party;
  const bool may_go_on =
      queued.shapes.size() == 1 && !state.dependents.contains(JobId{folded.array->record.id()});
  edit(state, folded, [&](pb::JobRecord&) {
    TaskSet rest = std::move(folded.tasks);
    for (std::optional<sched::Start> start = std::move(first); start;) {
      pb::JobRecord record = offshoot_of(state, folded);
      mark_running(state, folded, *start, record);
      Job& task = add_job(state, std::move(record), *folded.submission, TaskSet(rest.pop_first()));
      follow_start(state, task, *start);
      begin_work_if_prepared(state, task);
      if (!may_go_on || rest.size() == 1 || folded.array->is_full()) break;
      start = state.scheduler->start_another(*start, party);
    }
    assign_tasks(folded, std::move(rest));
  });
}

}  // namespace

void start_job(State& state, sched::Start start) {
  Job& job = *state.find_job(start.job);
  if (job.array != nullptr && job.array->is_full()) return retrack(state, job);
  if (job.tasks.size() > 1) return start_tasks(state, job, std::move(start));
  allocate_job(state, start);
  for (sched::Start& companion : start.companions) allocate_job(state, companion);
  begin_work_if_prepared(state, job);
}

void describe_launch(const State& state, const Job& job, pb::Launch& launch) {
  launch.mutable_ref()->set_job_key(raw(job.key()));
  launch.mutable_ref()->set_attempt(job.record().attempt());
  launch.set_epoch(state.counters.epoch());
  launch.set_job_id(raw(job.id()));
  if (state.site.is_simulated) return;
  const pb::Submission& submission = job.submission->record();
  launch.set_work_dir(job.request().invocation().work_dir());
  launch.set_kill_wait_seconds(static_cast<std::uint32_t>(state.settings().kill_wait.count()));
  if (job.request().holder() != pb::JobRequest::SCRIPT) return;
  launch.set_input_path(model::stream_path(model::Stream::input, job.record(), submission));
  launch.set_output_path(model::stream_path(model::Stream::output, job.record(), submission));
  launch.set_error_path(job.request().invocation().error_pattern().empty()
                            ? launch.output_path()
                            : model::stream_path(model::Stream::error, job.record(), submission));
}

LaunchEffect& add_launch(State& state, const Job& job, const pb::Launch& launch, std::string encoded_rest) {
  launch.AppendToString(&encoded_rest);
  return std::get<LaunchEffect>(state.effects.emplace_back(LaunchEffect{
      job.key(), job.owner(), Gid{job.submission->record().gid()}, launch.node(), std::move(encoded_rest)}));
}

void send_launch(State& state, const Job& job) {
  pb::Launch& launch = state.launch_draft;
  launch.Clear();
  describe_launch(state, job, launch);
  launch.set_node(job.batch_node());
  launch.set_boot_id(job.record().boot_id());
  if (state.site.is_simulated) {
    add_launch(state, job, launch);
    return;
  }

  const pb::Submission& submission = job.submission->record();
  const pb::Invocation& invocation = job.request().invocation();
  const model::Settings& settings = state.settings();
  *launch.mutable_job_share() = job.record().allocation().shares(0);
  *launch.mutable_arguments() = invocation.arguments();
  launch.set_login_environment(invocation.login_environment());
  launch.set_append_output(invocation.has_append_output() ? invocation.append_output()
                                                          : settings.job_file_append);
  launch.set_umask(invocation.umask());
  std::string encoded = job_variables(state, job).as_launch();
  add_limits(state, submission, encoded);
  LaunchEffect& effect = add_launch(state, job, launch, std::move(encoded));
  effect.script = state.contents.at(submission.script_key()).bytes;
  effect.environment = state.contents.at(submission.environment_key()).bytes;
}

pb::StepRef batch_step_of(const Job& job) {
  pb::StepRef step;
  step.set_job_key(job.record().key());
  step.set_attempt(job.record().attempt());
  return step;
}

pb::Control& send_control(State& state, const std::string& node, const pb::StepRef& step,
                          pb::Control::Verb verb) {
  auto& control = std::get<pb::Control>(state.effects.emplace_back(pb::Control{}));
  *control.mutable_ref() = step;
  control.set_node(node);
  control.set_verb(verb);
  return control;
}

pb::Control signal_control(std::uint32_t signal, pb::JobAction::Target target) {
  pb::Control control;
  control.set_verb(pb::Control::SIGNAL);
  control.set_signal(signal);
  control.set_target(target);
  return control;
}

void send_signal(State& state, const Job& job, std::uint32_t signal, pb::JobAction::Target target) {
  const pb::Control control = signal_control(signal, target);
  if (job.has_open_script())
    send_control(state, job.batch_node(), batch_step_of(job), pb::Control::SIGNAL).MergeFrom(control);
  ++state.journal.edits;  // No record changes, yet a retry must not signal twice.
  if (!job.work || target == pb::JobAction::BATCH_SHELL) return;
  for (const auto& [number, step] : job.work->steps) {
    if (number < model::kFirstTransferStep || number == model::kInteractiveStep)
      control_step(state, job, step, control);
  }
}

}  // namespace allot::core
