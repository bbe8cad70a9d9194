// One run of a batch script, from its fork until its last process is gone.

#include <csignal>

#include "step/keeper.h"
#include "step/script.h"
#include "step/task_hooks.h"

namespace allot::step {
namespace {

constexpr std::chrono::seconds kNoticePatience{1};

class BatchStep final : public Run {
 public:
  BatchStep(pb::StepOrder order, const RunHost& host, std::unique_ptr<Enclosure> enclosure)
      : order_(std::move(order)), host_(host), keeper_(order_, host, std::move(enclosure)) {}

  // It fails only for the node's own faults.
  Result<> start() {
    auto places = plan_places(order_, host_.step_name, keeper_.confines_devices());
    if (!places) {
      host_.report.set_error(places.error().message);
      status_ = Reaped{.exit_code = EXIT_FAILURE};
      announce(places.error().message);
      keeper_.kill();
      return {};
    }
    place_ = std::move(places->front());
    pb::Launch& launch = *order_.mutable_launch();
    ALLOT_ASSIGN(const std::string path,
                 host_.spool.write_script(host_.step_name, launch.script(), launch.user()));
    ScriptStart script(order_, place_, path);
    ALLOT_ASSIGN(script_, keeper_.processes().start({
                              .role = Child::Role::script,
                              .binding = &place_.binding,
                              .report = &host_.report,
                              .body = [&] { return script.run(host_.report); },
                          }));
    keeper_.meter().add_task(script_, 0);
    host_.record_tasks({&script_, 1});
    std::string().swap(*launch.mutable_script());  // Megabytes, perhaps, for a job that runs for weeks.
    if (!has_task_epilog(order_)) std::string().swap(*launch.mutable_environment());
    return {};
  }

  void control(const pb::Control& control) override {
    switch (control.verb()) {
      case pb::Control::SIGNAL: return signal(static_cast<int>(control.signal()), control.target());
      case pb::Control::TERMINATE: return announce_end(control);
      case pb::Control::SUSPEND: return keeper_.suspend();
      case pb::Control::RESUME: return keeper_.resume();
      case pb::Control::FORGET: return;  // The agent's business.
    }
  }

  void watch(Poller& poller) override {
    keeper_.watch(poller);
    poller.wake_by(notice_deadline_);
  }

  std::optional<pb::StepOutcome> advance() override {
    for (const Reaped& reaped : keeper_.advance()) {
      if (reaped.pid == script_ && !status_) end_script(reaped);
      if (reaped.pid == epilog_) epilog_ = 0;
      if (reaped.pid == announcer_) notice_deadline_ = kNoDeadline;
    }
    if (Clock::now() >= notice_deadline_) notice_deadline_ = kNoDeadline;
    if (is_ending_ && notice_deadline_ == kNoDeadline) terminate();
    if (!status_) return std::nullopt;
    if (epilog_ == 0) keeper_.kill();
    if (keeper_.empty() && keeper_.overrun() && !std::exchange(has_told_overrun_, true)) {
      announce(overrun_notice(order_.launch(), *keeper_.overrun()));
    }
    return keeper_.empty() ? std::optional(outcome()) : std::nullopt;
  }

  pb::StepResult measure() override { return keeper_.measure(); }

 private:
  void signal(int number, pb::JobAction::Target target) {
    if (target == pb::JobAction::BATCH_SHELL) {
      if (!status_) keeper_.processes().signal_child(script_, number);
    } else if (target == pb::JobAction::EVERYTHING || number == SIGKILL) {  // Only KILL reaches it unasked.
      keeper_.processes().signal_all(number);
    }
  }

  void announce(const std::string& notice) {
    const Child clerk{.role = Child::Role::clerk,
                      .body = [&] { return write_notice(order_.launch(), notice); }};
    announcer_ = keeper_.processes().start(clerk).value_or(0);
    if (announcer_ == 0) return;
    keeper_.limit_helper(announcer_, kNoticePatience);
    notice_deadline_ = Clock::now() + kNoticePatience;
  }

  void announce_end(const pb::Control& control) {
    skip_kill_wait_ |= control.signal() == SIGKILL;
    if (!std::exchange(is_ending_, true) && !status_)
      announce(cancel_notice(order_.launch(), control.cause()));
  }

  void terminate() {
    skip_kill_wait_ ? keeper_.kill() : keeper_.terminate();
    if (epilog_ != 0) keeper_.limit_helper(epilog_, kEndingHelperPatience);
  }

  void end_script(const Reaped& script) {
    status_ = script;
    if (!has_task_epilog(order_) || !host_.report.error().empty()) return;
    const Child epilog{.role = Child::Role::helper, .binding = &place_.binding, .body = [&] {
                         return run_task_epilogs(order_, place_, script_, host_.report);
                       }};
    const auto started = keeper_.processes().start(epilog);
    if (!started) host_.report.set_warning("cannot run TaskEpilog: " + started.error().message);
    epilog_ = started.value_or(0);
  }

  pb::StepOutcome outcome() {
    pb::StepOutcome outcome;
    pb::StepResult& result = *outcome.mutable_result() = keeper_.measure();
    result.clear_tasks();  // It would repeat the totals, in every job's record.
    status_->signal != 0 ? result.set_signal(status_->signal) : result.set_exit_code(status_->exit_code);
    if (std::string error = host_.report.error(); !error.empty()) result.set_launch_error(error);
    if (std::string warning = host_.report.warning(); !warning.empty()) outcome.set_warning(warning);
    return outcome;
  }

  pb::StepOrder order_;
  const RunHost& host_;
  Keeper keeper_;
  Place place_;
  pid_t script_ = 0;
  std::optional<Reaped> status_;
  pid_t epilog_ = 0;  // While it runs.
  pid_t announcer_ = 0;
  Clock::time_point notice_deadline_ = kNoDeadline;  // While one is being written.
  bool is_ending_ = false;
  bool skip_kill_wait_ = false;
  bool has_told_overrun_ = false;
};

}  // namespace

Result<std::unique_ptr<Run>> start_batch_step(pb::StepOrder order, const RunHost& host) {
  ALLOT_ASSIGN(auto enclosure, Enclosure::make(order));
  auto step = std::make_unique<BatchStep>(std::move(order), host, std::move(enclosure));
  ALLOT_TRY(step->start());
  return step;
}

}  // namespace allot::step
