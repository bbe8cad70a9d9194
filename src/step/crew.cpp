#include "step/crew.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "model/step.h"
#include "step/task_hooks.h"

namespace allot::step {
namespace {

constexpr std::chrono::seconds kMpiExitPatience{2};

}  // namespace

Crew::Crew(const pb::StepOrder& order, const RunHost& host, std::unique_ptr<Enclosure> enclosure,
           Audience& audience, TaskInput& input, TaskOutput& output)
    : order_(order),
      host_(host),
      audience_(audience),
      input_(input),
      output_(output),
      keeper_(order, host, std::move(enclosure)) {
  if (const auto started = start_helpers(); !started) fail_launch(started.error().message);
}

Result<> Crew::start_helpers() {
  ALLOT_ASSIGN(tasks_, plan_tasks(order_, host_.step_name, keeper_.confines_devices()));
  ALLOT_ASSIGN(const model::MpiKind mpi, model::find_mpi_kind(order_.tasks().spec().mpi()));
  const bool needs_scribe = Scribe::is_needed(order_, tasks_);
  if (!needs_scribe && mpi.server.empty()) return {};
  ALLOT_ASSIGN(Pipe errors, make_pipe());
  output_.add(std::move(errors.reader), {.is_error = true});
  if (needs_scribe) {
    ALLOT_ASSIGN(scribe_, Scribe::start(order_, tasks_, keeper_, errors.writer, host_.report));
  }
  if (!mpi.server.empty()) {
    ALLOT_ASSIGN(mpi_, MpiServer::start(order_, mpi, tasks_, keeper_, errors.writer, host_.report));
  }
  return {};
}

Result<> Crew::start_tasks_if_ready() {
  const std::optional<Result<>> mpi = mpi_ ? mpi_->readiness(tasks_) : Result<>{};
  if (mpi) ALLOT_TRY(*mpi);
  if (!mpi || (scribe_ && !scribe_->has_answered()) || is_suspended_) return {};
  if (const std::string error = host_.report.error(); !error.empty()) return fail("{}", error);

  pb::TaskEvent event;
  auto& pids = *event.mutable_started()->mutable_pids();
  for (Task& task : tasks_) {
    ALLOT_TRY(start_task(task));
    pids.Add(task.pid);
  }
  host_.record_tasks({pids.data(), tasks_.size()});
  audience_.publish(std::move(event));
  input_.begin();
  phase_ = Phase::running;
  for (const int number : early_signals_) signal(number);
  return {};
}

Result<> Crew::start_task(Task& task) {
  ALLOT_ASSIGN(Wiring wiring, wire_task(order_, task.leads));
  Child child{.binding = &task.place.binding, .body = [&] { return run_task(order_, task, host_.report); }};
  for (const Fd& stream : wiring.theirs) child.descriptors.push_back(stream.get());
  if (task.mpi_socket) child.descriptors.push_back(task.mpi_socket.get());
  ALLOT_ASSIGN(task.pid, keeper_.processes().start(child));
  task.is_running = true;
  task.mpi_socket.reset();
  keeper_.meter().add_task(task.pid, task.rank);

  const bool in_whole_lines = !order_.tasks().spec().unbuffered() && !wiring.terminal;
  auto& [input, output, error] = wiring.ours;
  if (input) input_.add_task(task.rank, std::move(input));
  if (output) output_.add(std::move(output), {task.rank, false, in_whole_lines});
  const bool errors_go_elsewhere = task.leads[STDERR_FILENO].kind != Lead::Kind::client;
  if (error) output_.add(std::move(error), {task.rank, true, in_whole_lines, errors_go_elsewhere});
  if (wiring.terminal) terminal_ = std::move(wiring.terminal);
  return {};
}

void Crew::fail_launch(const std::string& cause) {
  status_.set_launch_error(cause);
  status_.set_exit_code(EXIT_FAILURE);
  phase_ = Phase::clearing;
  is_ending_ = true;
}

void Crew::signal(int number) {
  if (number <= 0 || number >= NSIG) return;
  if (phase_ == Phase::preparing) {
    number == SIGKILL ? terminate(true, "") : void(early_signals_.insert(number));
    return;
  }
  was_killed_ |= number == SIGKILL;
  keeper_.processes().signal_all(number);
}

void Crew::suspend() {
  is_suspended_ = true;
  keeper_.suspend();
}

void Crew::resume() {
  is_suspended_ = false;
  keeper_.resume();
}

void Crew::kill() {
  was_killed_ = true;
  keeper_.kill();
}

void Crew::terminate(bool at_once, const std::string& cause) {
  for (const Reaped& exit : keeper_.advance()) take_exit(exit);
  const bool is_transfer = order_.tasks().spec().has_transfer();
  if (!std::exchange(is_ending_, true) && phase_ != Phase::clearing) {
    status_.set_interrupted(true);
    if (!is_transfer) output_.say(cancel_notice(order_.launch(), cause));
  }
  if (phase_ == Phase::preparing) {
    status_.set_signal(at_once ? SIGKILL : SIGTERM);
    phase_ = Phase::clearing;
  }
  if (phase_ != Phase::running) return;
  if (is_transfer) input_.remove_tasks();  // Then it removes its half of a file.
  at_once && !is_transfer ? kill() : keeper_.terminate();
}

void Crew::send_to_mpi(std::string_view frame) {
  if (mpi_) mpi_->send(frame);
}

void Crew::watch(Poller& poller) {
  keeper_.watch(poller);
  if (scribe_) scribe_->watch(poller);
  if (mpi_) mpi_->watch(poller, audience_);
}

std::optional<pb::StepResult> Crew::advance() {
  for (const Reaped& exit : keeper_.advance()) take_exit(exit);
  if (phase_ == Phase::preparing) {
    if (const auto started = start_tasks_if_ready(); !started) fail_launch(started.error().message);
  }
  if (!keeper_.fault().empty() && !std::exchange(has_told_fault_, true)) output_.say(keeper_.fault());
  if (phase_ != Phase::clearing) return std::nullopt;
  clear_up();
  if (!keeper_.empty()) return std::nullopt;
  pb::StepResult result = keeper_.measure();
  result.MergeFrom(status_);
  return result;
}

void Crew::take_exit(const Reaped& exit) {
  if (scribe_ && exit.pid == scribe_->pid()) return scribe_.reset();
  if (mpi_ && exit.pid == mpi_->pid()) return end_mpi_server(exit);
  for (Task& task : tasks_) {
    if (task.epilog == exit.pid) task.epilog = 0;
    if (task.pid == exit.pid && task.is_running) end_task(task, exit);
  }
  if (phase_ == Phase::running && std::ranges::none_of(tasks_, &Task::is_running)) phase_ = Phase::clearing;
}

void Crew::end_task(Task& task, const Reaped& exit) {
  task.is_running = false;
  if (status_.has_launch_error()) return;
  input_.remove_task(task.rank);
  output_.catch_up(task.rank);
  if (mpi_) mpi_->catch_up(audience_);

  pb::TaskEvent event;
  pb::TaskEvent::Exit& told = *event.mutable_exit();
  told.set_rank(task.rank);
  exit.signal != 0 ? told.set_signal(exit.signal) : told.set_exit_code(exit.exit_code);
  if (exit.dumped_core) told.set_dumped_core(true);
  if (exit.signal == SIGKILL && keeper_.overrun() && !was_killed_) told.set_out_of_memory(true);
  audience_.publish(std::move(event));
  if (model::shell_status(exit.exit_code, exit.signal) >=
      model::shell_status(status_.exit_code(), status_.signal())) {
    status_.clear_exit_code();
    status_.clear_signal();
    exit.signal != 0 ? status_.set_signal(exit.signal) : status_.set_exit_code(exit.exit_code);
  }

  if (!has_task_epilog(order_)) return;
  const auto epilog =
      keeper_.processes().start({.role = Child::Role::helper, .binding = &task.place.binding, .body = [&] {
                                   return run_task_epilogs(order_, task.place, task.pid, host_.report);
                                 }});
  if (!epilog) output_.say("cannot run the task epilog: " + epilog.error().message);
  task.epilog = epilog.value_or(0);
}

void Crew::end_mpi_server(const Reaped& exit) {
  mpi_->catch_up(audience_);
  std::string cause = mpi_->explain_exit(exit);
  if (phase_ == Phase::preparing) {
    const auto readiness = mpi_->readiness(tasks_);
    if (readiness && !*readiness) cause = readiness->error().message;
    fail_launch(cause);
  } else if (phase_ == Phase::running) {
    output_.say(cause + ", so the step's tasks here are killed");
    kill();
  }
  mpi_.reset();
}

// It may be repeated.
void Crew::clear_up() {
  input_.remove_tasks();
  input_.begin();
  if (mpi_) {
    mpi_->dismiss();
    keeper_.limit_helper(mpi_->pid(), kMpiExitPatience);
  }
  bool awaits_epilog = false;
  for (const Task& task : tasks_) {
    awaits_epilog |= task.epilog != 0;
    if (task.epilog != 0 && is_ending_) keeper_.limit_helper(task.epilog, kEndingHelperPatience);
  }
  if (awaits_epilog && !is_ending_) return;  // It may want to stop what its prolog started.
  keeper_.kill();
  if (!scribe_) return;
  scribe_->dismiss();
  if (is_ending_) keeper_.limit_helper(scribe_->pid(), kEndingHelperPatience);
}

}  // namespace allot::step
