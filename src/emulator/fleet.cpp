#include "emulator/fleet.h"

#include <algorithm>
#include <csignal>

#include "base/log.h"
#include "base/version.h"
#include "model/step.h"

namespace allot::emulator {
namespace {

using Phase = Claim::Phase;

constexpr std::size_t kNodesRungAtOnce = 1000;

std::int64_t monotonic_ms() {
  return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

bool is_script(const StepId& id) { return id.step == model::kBatchStep; }

auto place_of(Node& node, const StepId& id) {
  return std::ranges::lower_bound(node.claims, id, {}, &Claim::id);
}

void stop(Claim& claim) {
  if (claim.phase != Phase::running) return;
  claim.phase = Phase::stopped;
  claim.ms = std::max<std::int64_t>(claim.ms - monotonic_ms(), 0);
}

}  // namespace

Fleet::Fleet(net::EventLoop& loop, std::string boot_id, std::function<void(const Node&, const Claim&)> tell)
    : boot_id_(std::move(boot_id)), tell_(std::move(tell)), timer_(loop) {}

Node& Fleet::add(const std::string& name) {
  Node& node = nodes_.emplace_back(Node{name});
  by_name_.emplace(node.name, &node);
  return node;
}

Node* Fleet::find(std::string_view name) {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

void Fleet::launch(Node& node, const StepId& id, Duration run_time) {
  const auto place = place_of(node, id);
  if (place != node.claims.end() && place->id == id) return;  // A registration may cross a launch.
  Claim& claim = *node.claims.insert(place, {id});
  if (!is_script(id)) return tell_(node, claim);
  note_launch(id);
  run_for(node, claim, run_time);
}

void Fleet::note_launch(const StepId& id) {
  ++counts_.launched;
  std::uint64_t& word = launched_[{id.job_key / 64, id.attempt}];
  const std::uint64_t bit = std::uint64_t{1} << (id.job_key % 64);
  if ((word & bit) != 0 && ++counts_.launched_twice == 1)
    log::error("attempt {} of the job with key {} has been launched twice", id.attempt, id.job_key);
  word |= bit;
}

void Fleet::control(Node& node, const pb::Control& control) {
  const pb::StepRef& ref = control.ref();
  const StepId id{ref.job_key(), ref.attempt(), ref.has_step() ? ref.step() : model::kBatchStep};
  const auto place = place_of(node, id);
  if (place == node.claims.end() || place->id != id) {
    if (control.verb() != pb::Control::TERMINATE) return;
    // Remembered, so that a late launch cannot start it after all.
    return end(node, *node.claims.insert(place, {id}), is_script(id) ? Phase::lost : Phase::never_started, 0);
  }
  Claim& claim = *place;
  if (claim.has_result()) {
    if (control.verb() != pb::Control::FORGET) return;
    if (is_script(id) && claim.phase == Phase::ended) ++counts_.forgotten;
    node.claims.erase(place);
    return;
  }
  if (!is_script(id)) {
    if (control.verb() == pb::Control::TERMINATE) end(node, claim, Phase::ended, 0);
    return;
  }
  switch (control.verb()) {
    case pb::Control::SIGNAL: return signal(node, claim, control);
    case pb::Control::TERMINATE:
      return end(node, claim, Phase::ended, control.signal() == SIGKILL ? SIGKILL : SIGTERM);
    case pb::Control::SUSPEND: return stop(claim);
    case pb::Control::RESUME: return resume(node, claim);
    case pb::Control::FORGET: return;
  }
}

// The script catches none, so each has its default action.
void Fleet::signal(Node& node, Claim& claim, const pb::Control& control) {
  if (control.target() == pb::JobAction::STEPS && control.signal() != SIGKILL) return;
  switch (control.signal()) {
    case 0:
    case SIGCHLD:
    case SIGURG:
    case SIGWINCH:
    case SIGTSTP:  // These three do not stop a process group that has no terminal's shell above it.
    case SIGTTIN:
    case SIGTTOU: return;
    case SIGSTOP: return stop(claim);
    case SIGCONT: return resume(node, claim);
    default: return end(node, claim, Phase::ended, control.signal());
  }
}

void Fleet::resume(Node& node, Claim& claim) {
  if (claim.phase == Phase::stopped) run_for(node, claim, Duration{claim.ms});
}

void Fleet::run_for(Node& node, Claim& claim, Duration time) {
  if (time == Duration{0}) return end(node, claim, Phase::ended, 0);
  claim.phase = Phase::running;
  claim.ms = monotonic_ms() + time.count() + 1;  // The present millisecond is partly gone.
  if (claim.ms >= node.alarm_ms) return;
  wake_by(node, claim.ms);
  if (alarms_.begin()->second == &node) set_timer();
}

void Fleet::end(const Node& node, Claim& claim, Phase phase, std::uint32_t signal_number) {
  if (is_script(claim.id) && phase == Phase::ended) ++counts_.ended;
  claim.phase = phase;
  claim.signal = static_cast<std::uint8_t>(signal_number);
  claim.ms = to_ms(wall_clock());
  tell_(node, claim);
}

void Fleet::wake_by(Node& node, std::int64_t ms) {
  alarms_.erase({node.alarm_ms, &node});
  node.alarm_ms = ms;
  if (ms != INT64_MAX) alarms_.emplace(ms, &node);
}

void Fleet::set_timer() {
  if (!alarms_.empty()) timer_.start(Duration{alarms_.begin()->first - monotonic_ms()}, [this] { ring(); });
}

void Fleet::ring() {
  const std::int64_t now = monotonic_ms();
  for (std::size_t rung = 0; rung < kNodesRungAtOnce && !alarms_.empty(); ++rung) {
    if (alarms_.begin()->first > now) break;
    Node& node = *alarms_.begin()->second;
    std::int64_t next = INT64_MAX;
    for (Claim& claim : node.claims) {
      if (claim.phase != Phase::running || !is_script(claim.id)) continue;
      if (claim.ms <= now) {
        end(node, claim, Phase::ended, 0);
      } else {
        next = std::min(next, std::int64_t{claim.ms});
      }
    }
    wake_by(node, next);
  }
  set_timer();
}

void Fleet::describe(const Node& node, pb::NodeReport& report) const {
  report.set_name(node.name);
  report.set_boot_id(boot_id_);
  pb::Hardware& hardware = *report.mutable_hardware();
  hardware.set_is_emulated(true);
  hardware.set_cpus(node.cpus);
  hardware.set_memory_mib(node.memory_mib);
  hardware.set_tmp_disk_mib(node.tmp_disk_mib);
  hardware.set_architecture("emulated");
  hardware.set_boot_ms(to_ms(started_));
  hardware.set_agent_start_ms(to_ms(started_));
  hardware.mutable_agent_version()->assign(kVersion);
  report.mutable_load()->set_free_memory_mib(node.memory_mib);
  for (const Claim& claim : node.claims) describe(claim, *report.add_steps());
}

void Fleet::describe(const Claim& claim, pb::StepReport& report) {
  pb::StepRef& ref = *report.mutable_ref();
  ref.set_job_key(claim.id.job_key);
  ref.set_attempt(claim.id.attempt);
  if (!is_script(claim.id)) ref.set_step(claim.id.step);
  if (!claim.has_result()) {
    if (!is_script(claim.id)) report.set_is_ready(true);
    return;
  }
  pb::StepResult& result = *report.mutable_result();
  result.set_ended_ms(claim.ms);
  if (claim.phase == Phase::lost) {
    result.set_lost(true);
  } else if (claim.phase == Phase::never_started) {
    result.set_interrupted(true);
    result.set_signal(SIGTERM);
  } else {
    claim.signal != 0 ? result.set_signal(claim.signal) : result.set_exit_code(0);
  }
}

}  // namespace allot::emulator
