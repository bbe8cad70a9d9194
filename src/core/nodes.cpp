// A node's health: silence, size, and whether it may be given work.

#include "core/nodes.h"

#include "base/limits.h"
#include "base/text.h"
#include "core/fencing.h"
#include "core/lifecycle.h"
#include "core/reservations.h"

namespace allot::core {
namespace {

// Kernels and firmware move the memory that a node reports by a little.
constexpr std::uint64_t kToleratedPercent = 5;

bool is_slightly_less(std::uint64_t real, std::uint64_t configured) {
  return real < configured && (configured - real) * 100 <= configured * kToleratedPercent;
}

std::optional<std::string> shortfall(const pb::NodeSpec& spec, const pb::Hardware& real) {
  const auto is_far_less = [](std::uint64_t has, std::uint64_t configured) {
    return has < configured && !is_slightly_less(has, configured);
  };
  if (is_far_less(real.memory_mib(), spec.memory_mib())) {
    return fmt::format("Low RealMemory (reported:{} < configured:{})", real.memory_mib(), spec.memory_mib());
  }
  if (real.cpus() < spec.cpus())
    return fmt::format("Low CPUs (reported:{} < configured:{})", real.cpus(), spec.cpus());
  if (is_far_less(real.tmp_disk_mib(), spec.tmp_disk_mib())) {
    return fmt::format("Low TmpDisk (reported:{} < configured:{})", real.tmp_disk_mib(), spec.tmp_disk_mib());
  }
  return std::nullopt;
}

bool is_measured(const State& state, const Node& node) {
  return node.spec != nullptr && node.hardware && !state.settings().trust_node_sizes;
}

std::optional<std::string> fault_of(const State& state, const Node& node) {
  if (!node.faults.empty()) return node.faults;
  const pb::CgroupPolicy& cgroups = state.settings().node_policy.cgroups();
  const bool needs_policy =
      needs_extern_step(state.settings()) || (cgroups.is_used() && !cgroups.is_optional());
  const bool is_pretended = state.site.is_simulated || (node.hardware && node.hardware->is_emulated());
  if (needs_policy && node.peer_address.empty() && !is_pretended)
    return "Its agent is too old to run the site's prologs and limits";
  return std::nullopt;
}

Time silence_deadline(const State& state, const Node& node) {
  const auto timeout = state.settings().agent_timeout;
  return node.silent_since == kNever || timeout.count() == 0 ? kNever : node.silent_since + timeout;
}

}  // namespace

void set_alarm(State& state, Node& node) {
  state.node_alarms.erase({node.alarm, node.name()});
  node.alarm = std::min({silence_deadline(state, node), next_fence_alarm(state, node),
                         node.record.has_resume_ms() ? from_ms(node.record.resume_ms()) : kNever});
  if (node.alarm != kNever) state.node_alarms.emplace(node.alarm, node.name());
}

void refresh(State& state, Node& node) {
  set_alarm(state, node);
  if (!node.index) return;
  note_in_census(state, node);
  review_reservations_on(state, node);

  Mebibytes memory{node.spec->memory_mib()};
  bool is_sound = node.spec->initial_state() != pb::NodeSpec::FUTURE;
  if (is_measured(state, node)) {
    if (is_slightly_less(node.hardware->memory_mib(), memory.count)) memory = {node.hardware->memory_mib()};
    is_sound = is_sound && !shortfall(*node.spec, *node.hardware);
  }
  state.scheduler->set_real_memory(*node.index, memory);
  state.scheduler->set_usable(*node.index, is_sound && node.is_connected && !node.is_down() &&
                                               !node.is_drained() && node.strays.empty() &&
                                               node.record.fencing() != pb::NodeRecord::BEING_FENCED);
}

void set_reason(State& state, Node& node, std::string reason, const Caller* caller) {
  if (caller == nullptr)
    state.notice(log::Level::warning, "node {} is out of service: {}", node.name(), reason);
  node.record.set_reason(std::move(reason));
  node.record.set_reason_user(caller != nullptr ? caller->user : state.settings().slurm_user);
  node.record.set_reason_uid(raw(caller != nullptr ? caller->uid : kRoot));
  node.record.set_reason_ms(to_ms(state.now));
  state.save(node);
}

void clear_reason_if_in_service(Node& node) {
  if (node.is_down() || node.is_drained()) return;
  pb::NodeRecord& record = node.record;
  record.clear_failing();
  record.clear_reason();
  record.clear_reason_user();
  record.clear_reason_uid();
  record.clear_reason_ms();
  record.clear_resume_ms();
}

void fail_jobs_on(State& state, Node& node, std::string_view cause) {
  for (const JobKey key : std::vector(node.jobs.begin(), node.jobs.end())) {
    fail_node_under(state, *state.find_job(key), node.name(), !node.is_connected, cause);
  }
}

void check_hardware(State& state, Node& node) {
  if (node.spec == nullptr || !node.hardware) return;
  auto lack = is_measured(state, node) ? shortfall(*node.spec, *node.hardware) : std::nullopt;
  const pb::NodeRecord::Cause cause = lack ? pb::NodeRecord::TOO_SMALL : pb::NodeRecord::FAULT;
  if (!lack) lack = fault_of(state, node);
  const bool is_ours =
      node.record.drain() == pb::NodeRecord::TOO_SMALL || node.record.drain() == pb::NodeRecord::FAULT;
  if (lack && (is_ours ? *lack != node.record.reason() : !node.is_drained())) {
    node.record.set_drain(cause);
    if (node.record.down() != pb::NodeRecord::ADMINISTRATOR) set_reason(state, node, *lack);
    state.save(node);
  } else if (!lack && is_ours) {
    node.record.clear_drain();
    clear_reason_if_in_service(node);
    state.save(node);
  }
  if (is_measured(state, node) && is_slightly_less(node.hardware->memory_mib(), node.spec->memory_mib())) {
    state.notice(log::Level::warning,
                 "node {} has {} MiB of memory and RealMemory is {}; using the real size", node.name(),
                 node.hardware->memory_mib(), node.spec->memory_mib());
  }
}

std::string describe_faults(const pb::NodeFaults& faults) {
  return join(faults.faults(), "; ").substr(0, limits::kTextBytes);
}

void ring_alarm(State& state, Node& node) {
  if (silence_deadline(state, node) <= state.now) {
    node.silent_since = kNever;
    const bool is_expected = node.spec != nullptr && node.spec->initial_state() != pb::NodeSpec::FUTURE;
    if (is_expected && !node.is_down()) {
      node.record.set_down(pb::NodeRecord::SILENCE);
      if (!node.is_drained()) set_reason(state, node, "Not responding");
      state.save(node);
    }
    fail_jobs_on(state, node, "is not responding");
  }
  if (node.record.has_resume_ms() && from_ms(node.record.resume_ms()) <= state.now) {
    node.record.clear_down();
    node.record.clear_drain();
    clear_reason_if_in_service(node);
    if (!node.is_connected) node.silent_since = state.now;
    check_hardware(state, node);
    state.save(node);
  }
  ring_fence_alarm(state, node);
  refresh(state, node);
}

}  // namespace allot::core
