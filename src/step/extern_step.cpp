#include "step/extern_step.h"

#include <algorithm>
#include <csignal>

#include "base/time.h"
#include "step/adopted.h"
#include "step/containment.h"
#include "step/job_hooks.h"
#include "step/login_door.h"
#include "step/private_folders.h"
#include "step/run.h"
#include "step/unkillable.h"

namespace allot::step {
namespace {

// A job's place on a node. Whatever may wait is done by an errand.
class ExternStep final : public Run {
 public:
  ExternStep(pb::StepOrder order, const RunHost& host, std::unique_ptr<Enclosure> enclosure)
      : order_(std::move(order)),
        host_(host),
        enclosure_(std::move(enclosure)),
        adopted_(enclosure_.get(), order_.launch().user().uid(),
                 job_mark(host.step_name, order_.launch().ref())) {
    make_folders();
  }

  void control(const pb::Control& control) override {
    switch (control.verb()) {
      case pb::Control::SIGNAL:
        if (phase_ == Phase::holding) adopted_.signal(static_cast<int>(control.signal()));
        return;
      case pb::Control::SUSPEND: return set_suspended(true);
      case pb::Control::RESUME: return set_suspended(false);
      case pb::Control::TERMINATE: return terminate(control);
      case pb::Control::FORGET: return;  // The agent's business.
    }
  }

  void watch(Poller& poller) override {
    poller.wake_by(deadline_);
    if (const Errand* errand = awaited()) poller.on_readable(errand->descriptor(), [] {});
    if (door_) door_->watch(poller);
    unkillable_.watch(poller);
  }

  std::optional<pb::StepOutcome> advance() override {
    const Errand* const errand = awaited();
    if (const auto verdict = errand != nullptr ? errand->verdict() : std::nullopt) {
      take_verdict(*verdict);
    } else if (Clock::now() >= deadline_) {
      pass_deadline();
    }
    if (phase_ != Phase::done || unkillable_.program_runs()) return std::nullopt;
    if (std::string warning = host_.report.warning(); !warning.empty()) outcome_.set_warning(warning);
    outcome_.mutable_result()->MergeFrom(usage());
    return outcome_;
  }

  pb::StepResult measure() override {
    adopted_.look();
    return usage();
  }

 private:
  // In order. Those that have nothing to do are passed through.
  enum class Phase {
    making_folders,
    prolog,
    holding,
    killing_logins,
    epilog,
    killing_rest,  // What an epilog in the job's cgroups has left there.
    removing_folders,
    done,
  };

  static constexpr std::chrono::seconds kStopPatience{5};
  static constexpr std::chrono::milliseconds kFirstKillPause{2};
  static constexpr std::chrono::milliseconds kLastKillPause{1000};

  const pb::NodePolicy& policy() const { return order_.surroundings().policy(); }

  void enter(Phase phase, Clock::time_point deadline = kNoDeadline) {
    phase_ = phase;
    deadline_ = deadline;
  }

  const Errand* awaited() const {
    const bool is_folders =
        phase_ == Phase::making_folders || phase_ == Phase::holding || phase_ == Phase::removing_folders;
    const std::optional<Errand>& errand = is_folders ? folders_ : hook_;
    return errand ? &*errand : nullptr;
  }

  void take_verdict(const Result<>& verdict) {
    hook_.reset();
    if (!verdict && was_starved()) return run_hook(phase_);
    switch (phase_) {
      case Phase::making_folders:
        if (verdict) return run_prolog();
        folders_.reset();
        return fail_to_start("no private folders: " + verdict.error().message);
      case Phase::prolog: return verdict ? hold() : fail_to_start(verdict.error().message);
      case Phase::holding: return lose_folders();
      case Phase::epilog:
        if (!verdict) outcome_.mutable_result()->set_epilog_error(verdict.error().message);
        return start_killing(Phase::killing_rest);
      default:
        if (!verdict) {
          host_.report.set_warning("its private folders: " + verdict.error().message);
          remove_stale_private_folders(order_);
        }
        return enter(Phase::done);
    }
  }

  void pass_deadline() {
    switch (phase_) {
      case Phase::making_folders:
      case Phase::prolog: return take_verdict(fail("it would not stop"));
      case Phase::holding: adopted_.look(); return sample_later();
      case Phase::killing_logins:
      case Phase::killing_rest: return kill_round();
      case Phase::removing_folders: return take_verdict(fail("they are still being removed"));
      default: return;
    }
  }

  void make_folders() {
    if (!has_private_folders(order_)) return run_prolog();
    auto keeper = keep_private_folders(order_, job_hook_variables(order_, nullptr),
                                       folders_needed_by(order_, host_.spool.path()));
    keeper ? void(folders_ = std::move(*keeper)) : take_verdict(Failed(keeper.error()));
  }

  void run_prolog() {
    if (ending_) return start_killing(Phase::killing_logins);
    run_hook(Phase::prolog);
  }

  void run_hook(Phase phase) {
    enter(phase);
    kills_before_hook_ = count_memory_kills();
    const Enclosure* const place = hooks_stay_out_ ? nullptr : enclosure_.get();
    const Hook hook = phase == Phase::prolog
                          ? prolog_of(order_, place, host_.spool.path())
                          : epilog_of(order_, place, host_.spool.path(), ending_.value_or(pb::Control{}));
    if (hook.patterns.empty()) return take_verdict({});
    auto started = start_hook(hook);
    started ? void(hook_ = std::move(*started)) : take_verdict(Failed(started.error()));
  }

  // A user could drain a node by leaving a hook no room in the job's memory, so it gets a second try outside.
  bool was_starved() {
    const bool is_wanted = phase_ == Phase::epilog || (phase_ == Phase::prolog && !ending_);
    if (!is_wanted || hooks_stay_out_ || count_memory_kills() == kills_before_hook_) return false;
    hooks_stay_out_ = policy().hooks().run_in_job();
    return hooks_stay_out_;
  }

  std::uint32_t count_memory_kills() {
    if (auto overrun = enclosure_ ? enclosure_->overrun() : std::nullopt) overrun_ = std::move(overrun);
    return overrun_ ? overrun_->kills() : 0;
  }

  // Their keeper has been killed. The job's other steps still run, so this is no time for the epilog.
  void lose_folders() {
    folders_.reset();
    outcome_.mutable_result()->set_lost(true);
    finish_lost_extern_step(order_, *outcome_.mutable_result());
    start_killing(Phase::killing_rest);
  }

  // What fails because the job is being ended is no fault of the node's.
  void fail_to_start(const std::string& cause) {
    if (!ending_) outcome_.mutable_result()->set_prolog_error(cause);
    start_killing(Phase::killing_logins);
  }

  void hold() {
    if (ending_) return start_killing(Phase::killing_logins);
    if (const auto opened = open_door(); !opened) return fail_to_start(opened.error().message);
    enter(Phase::holding);
    pb::StepOutcome ready;
    ready.set_is_ready(true);
    host_.tell_agent(ready);
  }

  Result<> open_door() {
    if (!policy().adopts_logins() || is_suspended_) return {};
    const pb::Launch& launch = order_.launch();
    door_.emplace(host_.spool,
                  pam::DoorName{launch.user().uid(), started_ms_, launch.job_id(), host_.step_name},
                  LoginDoor::Handlers{.adopt = [this](const Process& login) { return adopt(login); },
                                      .leave = [this] { adopted_.look(); }});
    return door_->open();
  }

  Result<LoginDoor::Welcome> adopt(const Process& login) {
    LoginDoor::Welcome welcome;
    ALLOT_ASSIGN(welcome.variables, login_variables(order_, enclosure_.get()));
    welcome.variables.push_back(adopted_.mark());
    ALLOT_ASSIGN(welcome.mounts, open_private_folders(order_));
    ALLOT_TRY(adopted_.adopt(login));
    if (deadline_ == kNoDeadline) sample_later();
    return welcome;
  }

  void sample_later() {
    const std::chrono::seconds interval{policy().sampling_seconds()};
    deadline_ = interval.count() == 0 ? kNoDeadline : Clock::now() + interval;
  }

  void set_suspended(bool is_suspended) {
    if (std::exchange(is_suspended_, is_suspended) == is_suspended || phase_ != Phase::holding) return;
    door_.reset();
    is_suspended ? adopted_.freeze() : adopted_.signal(SIGCONT);
    if (const auto opened = open_door(); !opened) host_.report.set_warning(opened.error().message);
  }

  void terminate(const pb::Control& control) {
    if (ending_) return;
    ending_ = control;
    if (phase_ == Phase::holding) return start_killing(Phase::killing_logins);
    if (phase_ > Phase::holding) return;
    awaited()->stop();
    deadline_ = Clock::now() + kStopPatience;
  }

  void start_killing(Phase phase) {
    door_.reset();
    enter(phase, Clock::now());
    kill_pause_ = kFirstKillPause;
    unkillable_at_ = Clock::now() + std::chrono::seconds{policy().hooks().unkillable_seconds()};
  }

  void kill_round() {
    if (const auto survivor = adopted_.kill()) {
      if (Clock::now() >= unkillable_at_ && kill_pause_ > kFirstKillPause) unkillable_.report(survivor->pid);
      deadline_ = Clock::now() + kill_pause_;
      kill_pause_ = std::min(kill_pause_ * 2, kLastKillPause);
    } else if (phase_ == Phase::killing_logins) {
      run_hook(Phase::epilog);
    } else {
      if (folders_) folders_->stop();
      const std::chrono::seconds patience{std::max(policy().hooks().unkillable_seconds(), 1U)};
      folders_ ? enter(Phase::removing_folders, Clock::now() + patience) : enter(Phase::done);
    }
  }

  pb::StepResult usage() {
    pb::StepResult result = adopted_.usage();
    if (count_memory_kills() > 0) *result.mutable_out_of_memory() = *overrun_;
    return result;
  }

  const pb::StepOrder order_;
  const RunHost& host_;
  const std::int64_t started_ms_ = to_ms(wall_clock());
  std::unique_ptr<Enclosure> enclosure_;
  Adopted adopted_;
  Unkillable unkillable_{order_, host_};
  std::optional<Errand> folders_;
  std::optional<Errand> hook_;
  std::optional<LoginDoor> door_;
  Phase phase_ = Phase::making_folders;
  Clock::time_point deadline_ = kNoDeadline;
  bool is_suspended_ = false;
  std::optional<pb::Control> ending_;
  std::chrono::milliseconds kill_pause_{};
  Clock::time_point unkillable_at_ = kNoDeadline;
  std::optional<pb::MemoryOverrun> overrun_;
  std::uint32_t kills_before_hook_ = 0;
  bool hooks_stay_out_ = false;
  pb::StepOutcome outcome_;
};

}  // namespace

Result<std::unique_ptr<Run>> start_extern_step(pb::StepOrder order, const RunHost& host) {
  ALLOT_ASSIGN(auto enclosure, Enclosure::make(order));
  return std::make_unique<ExternStep>(std::move(order), host, std::move(enclosure));
}

void finish_lost_extern_step(const pb::StepOrder& order, pb::StepResult& result) {
  remove_stale_private_folders(order);
  if (!order.surroundings().policy().hooks().epilogs().empty()) {
    result.set_epilog_error("the allot-step that was to see it through has died");
  }
}

}  // namespace allot::step
