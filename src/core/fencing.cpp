#include "core/fencing.h"

#include <algorithm>

#include "base/hostlist.h"
#include "core/nodes.h"
#include "core/tracking.h"
#include "model/make_reason.h"

namespace allot::core {
namespace {

using std::chrono::seconds;

constexpr seconds kSilenceOfADownNode{10};  // Time enough for a live agent to find a new controller.
constexpr seconds kTimeToStartFence{10};
constexpr seconds kFenceMargin{10};  // For the wait for a thread, and clock changes too small to be noticed.
constexpr seconds kTimeToMissANode{40};  // Four of the longest heartbeats.
constexpr seconds kFirstFenceRetry{2};
constexpr seconds kLongestFenceRetry{60};
constexpr int kMostFencesExplained = 8;

void prove_dead(State& state, Node& node, bool spare_strays) {
  for (const JobKey key : std::vector(node.fencing.jobs.begin(), node.fencing.jobs.end())) {
    if (spare_strays && node.has_stray_of(key)) continue;
    edit(state, *state.find_job(key), [&](pb::JobRecord& record) {
      auto& nodes = *record.mutable_unfenced_nodes();
      nodes.erase(std::ranges::find(nodes, node.name()));
      if (nodes.empty() && record.state() == pb::PENDING) record.clear_may_overlap();
    });
  }
  node.fencing.failures = 0;
  node.fencing.failure.clear();
  node.fencing.retry_at = {};
}

void set_fencing(State& state, Node& node, pb::NodeRecord::Fencing fencing) {
  if (node.record.fencing() == fencing) return;
  fencing == pb::NodeRecord::NOT_FENCED ? node.record.clear_fencing() : node.record.set_fencing(fencing);
  state.save(node);
}

// A node is fenced only once its jobs have failed: when it is DOWN, or its silence has been acted on.
Time fence_due(const State& state, const Node& node) {
  const Node::Fencing& fencing = node.fencing;
  if (fencing.waiting_jobs == 0 || fencing.is_running || node.is_connected ||
      state.settings().fence.program.empty())
    return kNever;
  if (node.silent_since == kNever) return fencing.retry_at;
  return node.is_down() ? std::max(fencing.retry_at, node.silent_since + kSilenceOfADownNode) : kNever;
}

Time end_of_doubt(const Node& node) {
  const bool is_in_doubt = node.record.fencing() == pb::NodeRecord::BEING_FENCED && !node.fencing.is_running;
  return is_in_doubt ? node.fencing.doubtful_until : kNever;
}

void start_fence(State& state, Node& node) {
  const model::FencePolicy& policy = state.settings().fence;
  ++state.fences_running;
  node.fencing.is_running = true;
  node.fencing.start_by = state.now + kTimeToStartFence;
  node.fencing.boot_id = node.record.boot_id();
  node.record.set_fencing(pb::NodeRecord::BEING_FENCED);
  state.save(node);  // Even if nothing differs: a controller that no longer leads must fail to commit this.
  state.notice(log::Level::warning, "node {} is to be fenced, for {} waiting job(s)", node.name(),
               node.fencing.waiting_jobs);
  const bool has_address = node.spec != nullptr && !node.spec->address().empty();
  state.effects.emplace_back(
      RunFence{node.name(),
               policy.program,
               {"SLURM_CLUSTER_NAME=" + state.cluster(), "SLURM_SCRIPT_CONTEXT=fence",
                "SLURMD_NODENAME=" + node.name(),
                "ALLOT_NODE_ADDRESS=" + (has_address ? node.spec->address() : node.name()),
                fmt::format("ALLOT_FENCE_TIMEOUT={}", policy.timeout.count())},
               policy.timeout});
}

void end_fence(State& state, Node& node, pb::NodeRecord::Fencing outcome) {
  --state.fences_running;
  node.fencing.is_running = false;
  if (node.fencing.doubtful_until <= state.now) set_fencing(state, node, outcome);
  refresh(state, node);
  for (const std::string& name : std::exchange(state.fences_put_off, {}))
    set_alarm(state, state.node_named(name));
}

}  // namespace

void note_unfenced(State& state, Job& job, const std::string& node) {
  if (state.settings().fence.program.empty() ||
      state.node_named(node).record.fencing() == pb::NodeRecord::FENCED ||
      std::ranges::count(job.record().unfenced_nodes(), node) > 0)
    return;
  edit(state, job, [&](pb::JobRecord& record) { record.add_unfenced_nodes(node); });
}

void enter_unfenced(State& state, Job& job) {
  job.entries.is_unfenced = true;
  for (const std::string& name : job.record().unfenced_nodes()) {
    Node& node = state.node_named(name);
    node.fencing.jobs.insert(job.key());
    if (job.entries.phase == Phase::waiting && ++node.fencing.waiting_jobs == 1) set_alarm(state, node);
  }
}

void leave_unfenced(State& state, const Job& job) {
  for (const std::string& name : job.record().unfenced_nodes()) {
    Node& node = state.node_named(name);
    node.fencing.jobs.erase(job.key());
    if (job.entries.phase == Phase::waiting && --node.fencing.waiting_jobs == 0) set_alarm(state, node);
  }
}

std::optional<pb::Reason> fence_reason(const State& state, const Job& job) {
  const auto& nodes = job.record().unfenced_nodes();
  if (nodes.empty() || state.settings().fence.program.empty()) return std::nullopt;
  return model::make_reason(pb::Reason::NODE_FENCING, fold_hostlist(std::vector(nodes.begin(), nodes.end())));
}

void take_account_of(State& state, Node& node) {
  if (node.record.fencing() == pb::NodeRecord::FENCED) set_fencing(state, node, pb::NodeRecord::NOT_FENCED);
  prove_dead(state, node, /*spare_strays=*/true);
}

void vouch_for(State& state, Node& node) {
  if (!node.is_connected) {
    if (!node.is_down()) {
      node.record.set_down(pb::NodeRecord::SILENCE);
      if (!node.is_drained()) set_reason(state, node, "Not responding");
    }
    fail_jobs_on(state, node, "was fenced by hand");
    if (node.record.fencing() == pb::NodeRecord::NOT_FENCED) set_fencing(state, node, pb::NodeRecord::FENCED);
  }
  prove_dead(state, node, /*spare_strays=*/false);
}

Time next_fence_alarm(const State& state, const Node& node) {
  const bool is_put_off = state.fences_put_off.contains(node.name());
  return std::min(is_put_off ? kNever : fence_due(state, node), end_of_doubt(node));
}

void ring_fence_alarm(State& state, Node& node) {
  if (end_of_doubt(node) <= state.now) set_fencing(state, node, pb::NodeRecord::NOT_FENCED);
  if (fence_due(state, node) > state.now) return;
  if (state.fences_running < kFencesAtOnce) return start_fence(state, node);
  state.fences_put_off.insert(node.name());
}

void resume_fencing(State& state) {
  for (auto& [name, node] : state.nodes) {
    if (node.record.fencing() == pb::NodeRecord::BEING_FENCED)
      node.fencing.doubtful_until =
          state.now + kTimeToStartFence + state.settings().fence.timeout + kFenceMargin;
  }
}

void explain_fences(const State& state, const Actor& actor, const Job& job, pb::Explanation& explanation) {
  if (!fence_reason(state, job)) return;
  for (const std::string& name : job.record().unfenced_nodes()) {
    if (explanation.fences_size() == kMostFencesExplained) return;
    const Node& node = state.nodes.at(name);
    pb::FenceFinding& finding = *explanation.add_fences();
    finding.set_node(name);
    if (node.is_connected) finding.set_kind(pb::FenceFinding::RETURNED);
    if (node.fencing.is_running) finding.set_kind(pb::FenceFinding::RUNNING);
    if (const Time due = fence_due(state, node); due != kNever)
      finding.set_due_ms(to_ms(std::max(due, state.now)));
    if (node.fencing.failures == 0) continue;
    finding.set_failures(node.fencing.failures);
    if (actor.may(Operation::view_private)) finding.set_failure(node.fencing.failure);
  }
}

bool Core::confirm_fence(const std::string& node, Time now) {
  State& state = *state_;
  state.now = now;
  Node& target = state.node_named(node);
  if (!target.is_connected && target.fencing.waiting_jobs > 0 && now <= target.fencing.start_by) return true;
  end_fence(state, target, pb::NodeRecord::NOT_FENCED);
  return false;
}

void Core::fence_ended(const std::string& node, const Result<>& outcome, Time now) {
  State& state = *state_;
  state.now = now;
  state.tidy();
  Node& target = state.node_named(node);
  Node::Fencing& fencing = target.fencing;
  if (outcome) {
    state.notice(log::Level::warning, "node {} has been fenced", node);
    prove_dead(state, target, /*spare_strays=*/false);
  } else {
    fencing.failure = outcome.error().message;
    const seconds pause =
        std::min(kFirstFenceRetry * (1 << std::min(fencing.failures++, 8U)), kLongestFenceRetry);
    fencing.retry_at = now + pause;
    state.notice(log::Level::error, "node {} could not be fenced: {}", node, fencing.failure);
  }
  // It came back while the program ran. If that has killed it, its link takes a while to show it.
  if (outcome && target.is_connected && target.record.boot_id() == fencing.boot_id)
    fencing.doubtful_until = std::max(fencing.doubtful_until, now + kTimeToMissANode);
  end_fence(state, target,
            outcome && !target.is_connected ? pb::NodeRecord::FENCED : pb::NodeRecord::NOT_FENCED);
  follow_up(state);
}

}  // namespace allot::core
