#include "step/batch_step.h"

#include <algorithm>
#include <csignal>

namespace allot::step {
namespace {

constexpr std::chrono::seconds kSuspendGrace{2};
constexpr std::chrono::seconds kNoticePatience{1};
constexpr std::chrono::milliseconds kLongestKillPause{1000};

}  // namespace

Result<pid_t> BatchStep::start(const Script& script) {
  report_.clear();
  auto pid = processes_.start([&] { return run_script(launch_, script, report_); });
  std::string().swap(*launch_.mutable_script());  // Megabytes, perhaps, for a job that runs for weeks.
  std::string().swap(*launch_.mutable_environment());
  return pid;
}

void BatchStep::control(const pb::Control& control) {
  switch (control.verb()) {
    case pb::Control::SIGNAL: return signal(static_cast<int>(control.signal()), control.target());
    case pb::Control::TERMINATE: return announce_end(control);
    case pb::Control::SUSPEND: return suspend();
    case pb::Control::RESUME: return resume();
    case pb::Control::FORGET: return;  // The agent's business.
  }
}

std::optional<pb::StepOutcome> BatchStep::advance() {
  bool announced = false;
  processes_.reap([&](pid_t pid) { announced |= pid == announcer_; });
  if (processes_.empty()) {
    pb::StepOutcome outcome;
    *outcome.mutable_result() = processes_.result();
    if (std::string error = report_.error(); !error.empty())
      outcome.mutable_result()->set_launch_error(error);
    if (std::string warning = report_.warning(); !warning.empty()) outcome.set_warning(warning);
    return outcome;
  }
  if (processes_.script_has_exited() && phase_ != Phase::killing) {
    kill_everything();
  } else if (Clock::now() >= deadline_ || (announced && phase_ == Phase::announcing)) {
    pass_deadline();
  }
  return std::nullopt;
}

void BatchStep::pass_deadline() {
  switch (phase_) {
    case Phase::running:
    case Phase::suspended: return;
    case Phase::pausing: return freeze();
    case Phase::announcing: return terminate();
    case Phase::terminating:
    case Phase::killing: return kill_everything();
  }
}

void BatchStep::enter(Phase phase, Clock::time_point deadline) {
  phase_ = phase;
  deadline_ = deadline;
}

void BatchStep::signal(int number, pb::JobAction::Target target) {
  if (target == pb::JobAction::BATCH_SHELL) {
    processes_.signal_script(number);
  } else if (target == pb::JobAction::EVERYTHING || number == SIGKILL) {  // Only KILL reaches it unasked.
    processes_.signal_all(number);
  }
}

void BatchStep::suspend() {
  if (phase_ != Phase::running) return;
  if (!processes_.ask_to_pause()) return freeze();
  enter(Phase::pausing, Clock::now() + kSuspendGrace);
}

void BatchStep::freeze() {
  processes_.freeze();
  enter(Phase::suspended);
}

void BatchStep::resume() {
  if (phase_ != Phase::pausing && phase_ != Phase::suspended) return;
  processes_.signal_all(SIGCONT);
  enter(Phase::running);
}

void BatchStep::announce_end(const pb::Control& control) {
  skip_kill_wait_ |= control.signal() == SIGKILL;
  if (phase_ == Phase::terminating && skip_kill_wait_) return kill_everything();
  if (phase_ >= Phase::announcing) return;
  const auto announcer = processes_.start([&] { return write_cancel_notice(launch_, control.cause()); });
  if (!announcer) return terminate();
  announcer_ = *announcer;
  enter(Phase::announcing, Clock::now() + kNoticePatience);
}

void BatchStep::terminate() {
  if (skip_kill_wait_) return kill_everything();
  processes_.signal_all(SIGCONT);
  processes_.signal_all(SIGTERM);
  enter(Phase::terminating, Clock::now() + std::chrono::seconds{launch_.kill_wait_seconds()});
}

// Repeats, ever more slowly, until nothing is left: a round can miss a process that is just being born.
void BatchStep::kill_everything() {
  processes_.signal_all(SIGKILL);
  enter(Phase::killing, Clock::now() + kill_pause_);
  kill_pause_ = std::min(kill_pause_ * 2, kLongestKillPause);
}

}  // namespace allot::step
