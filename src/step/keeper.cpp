#include "step/keeper.h"

#include <algorithm>
#include <csignal>

#include "base/timestamp.h"
#include "model/step.h"

namespace allot::step {
namespace {

constexpr std::chrono::seconds kSuspendGrace{2};
constexpr std::chrono::milliseconds kShortestKillPause{5};
constexpr std::chrono::milliseconds kLongestKillPause{1000};

}  // namespace

Keeper::Keeper(const pb::StepOrder& order, const RunHost& host, std::unique_ptr<Enclosure> enclosure)
    : order_(order),
      processes_(order, std::move(enclosure)),
      devices_(order, host.spool),
      unkillable_(order, host) {
  sample_later();
}

bool Keeper::confines_devices() const {
  return processes_.enclosure() != nullptr && processes_.enclosure()->confines_devices();
}

void Keeper::enter(Phase phase, Clock::time_point deadline) {
  phase_ = phase;
  deadline_ = deadline;
}

void Keeper::suspend() {
  if (phase_ != Phase::running) return;
  if (processes_.ask_to_pause()) return enter(Phase::pausing, Clock::now() + kSuspendGrace);
  processes_.freeze();
  enter(Phase::suspended);
}

void Keeper::resume() {
  if (phase_ != Phase::pausing && phase_ != Phase::suspended) return;
  processes_.thaw();
  enter(Phase::running);
}

void Keeper::terminate() {
  if (phase_ >= Phase::terminating) return;
  processes_.thaw();
  processes_.signal_all(SIGTERM);
  enter(Phase::terminating, Clock::now() + std::chrono::seconds{order_.launch().kill_wait_seconds()});
}

void Keeper::kill() {
  if (phase_ == Phase::killing) return;
  kill_pause_ = kShortestKillPause;
  kill_round();
}

// Repeats, ever more slowly: a round can miss a process that is just being born.
void Keeper::kill_round() {
  const Clock::time_point now = Clock::now();
  const std::chrono::seconds patience{order_.surroundings().policy().hooks().unkillable_seconds()};
  const auto earlier = std::exchange(survivors_, {});
  for (const Process& process : empty() ? std::vector<Process>{} : processes_.signal_all(SIGKILL)) {
    const auto known = earlier.find(process.identity());
    survivors_[process.identity()] = known == earlier.end() ? now : known->second;
    if (known == earlier.end() || process.dead) continue;
    if (now - known->second >= patience) unkillable_.report(process.pid);
  }
  enter(Phase::killing, now + kill_pause_);
  kill_pause_ = std::min(kill_pause_ * 2, kLongestKillPause);
}

void Keeper::limit_helper(pid_t helper, Clock::duration patience) {
  Clock::time_point& deadline = helper_deadlines_.try_emplace(helper, kNoDeadline).first->second;
  deadline = std::min(deadline, Clock::now() + patience);
}

void Keeper::expire_helpers() {
  for (auto& [helper, deadline] : helper_deadlines_) {
    if (Clock::now() < deadline) continue;
    deadline = kNoDeadline;
    processes_.stop_sparing(helper);
    processes_.signal_child(helper, SIGKILL);
  }
}

void Keeper::watch(Poller& poller) {
  poller.wake_by(std::min(deadline_, next_sample_));
  for (const auto& [helper, deadline] : helper_deadlines_) poller.wake_by(deadline);
  if (const Enclosure* enclosure = processes_.enclosure()) {
    poller.on_readable(enclosure->memory_alarm(), [this] { check_memory(); });
  }
  unkillable_.watch(poller);
  devices_.watch(poller, phase_ == Phase::suspended);
}

std::vector<Reaped> Keeper::advance() {
  std::vector<Reaped> all = processes_.reap();
  for (const Reaped& reaped : all) {
    meter_.add(reaped);
    helper_deadlines_.erase(reaped.pid);
  }
  // The alarm may come before the kill is counted, or after the victim is reaped.
  if (std::ranges::any_of(
          all, [&](const Reaped& reaped) { return processes_.empty() || reaped.signal == SIGKILL; })) {
    check_memory();
  }
  if (phase_ == Phase::killing && std::ranges::any_of(all, &Reaped::is_helper)) {
    deadline_ = Clock::now();  // What it leaves behind is spared no longer.
  }
  expire_helpers();
  devices_.advance();
  if (Clock::now() >= deadline_) pass_deadline();
  if (Clock::now() >= next_sample_) {
    meter_.sample(processes_.processes());
    sample_later();
  }
  return all;
}

void Keeper::pass_deadline() {
  switch (phase_) {
    case Phase::running:
    case Phase::suspended: return;
    case Phase::pausing: processes_.freeze(); return enter(Phase::suspended);
    case Phase::terminating: return kill();
    case Phase::killing: return kill_round();
  }
}

void Keeper::check_memory() {
  Enclosure* const enclosure = processes_.enclosure();
  auto overrun = enclosure != nullptr ? enclosure->overrun() : std::nullopt;
  if (!overrun) return;
  overrun_ = std::move(overrun);
  const pb::TaskSpec& spec = order_.tasks().spec();
  if (spec.has_oom_kills_step() ? spec.oom_kills_step()
                                : order_.surroundings().policy().cgroups().oom_kills_step()) {
    kill();
  }
}

void Keeper::sample_later() {
  const pb::TaskSpec& spec = order_.tasks().spec();
  const std::chrono::seconds interval{spec.has_sampling_seconds()
                                          ? spec.sampling_seconds()
                                          : order_.surroundings().policy().sampling_seconds()};
  next_sample_ = interval.count() == 0 ? kNoDeadline : Clock::now() + interval;
}

pb::StepResult Keeper::measure() {
  pb::StepResult result = meter_.report(empty() ? std::vector<Process>{} : processes_.processes());
  if (overrun_) *result.mutable_out_of_memory() = *overrun_;
  if (phase_ == Phase::killing && empty()) devices_.stop();
  devices_.report(result);
  return result;
}

std::string step_label(const pb::Launch& launch) {
  return fmt::format("{}.{}", launch.job_id(),
                     model::step_name(launch.ref().has_step() ? launch.ref().step() : model::kBatchStep));
}

std::string cancel_notice(const pb::Launch& launch, const std::string& cause) {
  const std::string subject =
      launch.ref().has_step() ? "STEP " + step_label(launch) : fmt::format("JOB {}", launch.job_id());
  return fmt::format("*** {} ON {} CANCELLED AT {}{}{} ***", subject, launch.node(),
                     format_iso_timestamp(wall_clock()), cause.empty() ? "" : " ", cause);
}

std::string overrun_notice(const pb::Launch& launch, const pb::MemoryOverrun& overrun) {
  const auto mebibytes = [](std::uint64_t kib) { return (kib + 512) / 1024; };
  const std::uint32_t kills = std::max(overrun.kills(), 1U);
  return fmt::format(
      "Detected {} oom_kill event{} in StepId={}. Some of the step tasks have been OOM Killed. {}, and the "
      "peak was {} MiB.",
      kills, kills == 1 ? "" : "s", step_label(launch),
      overrun.has_limit_kib()
          ? fmt::format("The limit on {} is {} MiB", launch.node(), mebibytes(overrun.limit_kib()))
          : fmt::format("The node {} itself ran out of memory", launch.node()),
      mebibytes(overrun.peak_kib()));
}

}  // namespace allot::step
