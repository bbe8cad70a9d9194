// From the end of a job's work until it holds nothing. On each node its tasks and script go first, then its
// extern step runs the epilog, and then the node is released, whatever the others are doing.

#include <algorithm>
#include <csignal>

#include "base/hostlist.h"
#include "base/text.h"
#include "core/components.h"
#include "core/fencing.h"
#include "core/nodes.h"
#include "core/steps.h"
#include "core/tracking.h"
#include "model/make_reason.h"
#include "model/step.h"

namespace allot::core {
namespace {

// Releasing any nodes costs as much as the job has, so those of a wide job are released in batches.
constexpr int kNodesReleasedInAMillisecond = 20;

enum class Awaited { nothing, epilog, processes };

Awaited awaited_on(const Job& job, const std::string& node) {
  if (job.has_open_script() && job.batch_node() == node) return Awaited::processes;
  Awaited awaited = Awaited::nothing;
  if (!job.work) return awaited;
  for (const auto& [number, step] : job.work->steps) {
    if (!step.open_shares.contains(node)) continue;
    if (number != model::kExternStep) return Awaited::processes;
    awaited = Awaited::epilog;
  }
  return awaited;
}

std::vector<std::string> nodes_awaited(const Job& job, Awaited what) {
  std::vector<std::string> nodes;
  for (const pb::NodeShare& share : job.record().allocation().shares()) {
    if (awaited_on(job, share.node()) == what) nodes.push_back(share.node());
  }
  return nodes;
}

void release_finished_nodes(State& state, Job& job) {
  std::vector<std::uint32_t> finished;
  for (int share = 0; share < job.record().allocation().shares_size(); ++share) {
    if (awaited_on(job, job.record().allocation().shares(share).node()) == Awaited::nothing)
      finished.push_back(static_cast<std::uint32_t>(share));
  }
  if (std::ranges::equal(finished, job.record().released_shares())) return;
  edit(state, job, [&](pb::JobRecord& record) {
    record.mutable_released_shares()->Assign(finished.begin(), finished.end());
  });
}

// A requeued job must not overlap its own processes, so it waits for them until their node is declared down.
void stop_waiting(State& state, Job& job) {
  state.notice(log::Level::warning, "job {} no longer awaits {}", model::job_label(job.record()),
               cleaning_reason(state, job).subject());
  if (job.record().stage() == pb::JobRecord::CONTROLLER_EPILOG) return conclude(state, job);
  std::vector<std::string> nodes = nodes_awaited(job, Awaited::epilog);
  if (!job.record().requeue_when_done())
    std::ranges::move(nodes_awaited(job, Awaited::processes), std::back_inserter(nodes));
  job.mutable_record().set_completing_since_ms(to_ms(state.now));
  for (const std::string& name : nodes) {
    const std::vector<pb::StepRef> left = abandon_node(state, job, name);
    if (Node& node = state.node_named(name); node.is_connected) end_strays(state, node, left);
  }
}

}  // namespace

bool has_anything_to_wind_down(const State& state, const Job& job) {
  return job.has_open_script() || (job.work && !job.work->steps.empty()) ||
         (!state.settings().controller_hooks.epilogs.empty() && !state.site.is_simulated &&
          job.record().stage() != pb::JobRecord::CONTROLLER_EPILOG);
}

void wind_down(State& state, Job& job, bool at_once) {
  if (job.has_open_script()) send_terminate(state, job, at_once);
  for (auto& [number, step] : work_of(job).steps) {
    if (number != model::kExternStep) {
      const bool is_lost = job.record().state() == pb::NODE_FAIL;
      stop_step(state, job, number, {.state = is_lost ? pb::NODE_FAIL : pb::CANCELLED, .at_once = at_once});
      continue;
    }
    for (const auto& [node, share] : step.open_shares) start_epilog_if_due(state, job, node);
  }
  job.work->release_due = state.now;
  state.follow_ups.works.insert(job.key());
}

void start_epilog_if_due(State& state, const Job& job, const std::string& node) {
  if (job.record().completing() && awaited_on(job, node) == Awaited::epilog)
    send_extern_terminate(state, job, node);
}

void note_node_done(State& state, Job& job) {
  Work& work = work_of(job);
  if (work.release_due != kNever) return;
  work.release_due =
      state.now + Duration{job.record().allocation().shares_size() / kNodesReleasedInAMillisecond};
  state.follow_ups.works.insert(job.key());
}

std::vector<pb::StepRef> abandon_node(State& state, Job& job, const std::string& node) {
  std::vector<pb::StepRef> left;
  if (job.has_open_script() && job.batch_node() == node) {
    left.push_back(batch_step_of(job));
    edit(state, job, [](pb::JobRecord& record) {
      record.add_released_shares(0);
      std::sort(record.mutable_released_shares()->begin(), record.mutable_released_shares()->end());
    });
    note_node_done(state, job);
  }
  std::vector<std::uint32_t> numbers;
  for (const auto& [number, step] : work_of(job).steps) {
    if (step.open_shares.contains(node)) numbers.push_back(number);
  }
  for (const std::uint32_t number : numbers) {
    left.push_back(ref_of(job, *find_step(job, number)));
    close_share(state, job, *find_step(job, number), node, nullptr);
  }
  if (!left.empty()) note_unfenced(state, job, node);
  return left;
}

Time wind_down_deadline(const State& state, const Job& job) {
  if (!job.record().completing()) return kNever;
  const pb::HookPolicy& hooks = state.settings().node_policy.hooks();
  return std::max(from_ms(job.record().completing_since_ms()), state.in_charge_since) +
         state.settings().kill_wait + std::chrono::seconds{std::max(hooks.unkillable_seconds(), 1U)} +
         std::chrono::seconds{hooks.epilog_timeout_seconds()};
}

void continue_winding_down(State& state, Job& job) {
  if (wind_down_deadline(state, job) <= state.now) stop_waiting(state, job);
  if (!job.record().completing() || job.record().stage() == pb::JobRecord::CONTROLLER_EPILOG) return;
  if (!has_anything_to_wind_down(state, job)) return conclude(state, job);
  const bool nodes_are_done = !job.has_open_script() && job.work->steps.empty();
  if (nodes_are_done || job.work->release_due <= state.now) {
    job.work->release_due = kNever;
    release_finished_nodes(state, job);
  }
  if (!nodes_are_done) return;
  job.mutable_record().set_stage(pb::JobRecord::CONTROLLER_EPILOG);
  state.save(job);
  run_controller_hook(state, job);
}

pb::Reason cleaning_reason(const State& state, const Job& job) {
  std::vector<std::string> phrases;
  for (const auto& [what, words] : {std::pair(Awaited::processes, "the end of its processes"),
                                    std::pair(Awaited::epilog, "the epilog")}) {
    const std::vector<std::string> nodes = nodes_awaited(job, what);
    if (nodes.empty()) continue;
    std::vector<std::string> silent = nodes;
    std::erase_if(silent, [&](const std::string& name) { return state.nodes.at(name).is_connected; });
    phrases.push_back(fmt::format("{} on {}", words, fold_hostlist(nodes)));
    if (!silent.empty()) phrases.back() += fmt::format(" ({} not responding)", fold_hostlist(silent));
  }
  if (job.record().stage() == pb::JobRecord::CONTROLLER_EPILOG) phrases.emplace_back("EpilogSlurmctld");
  if (phrases.empty()) phrases.emplace_back("the other parts of a heterogeneous step");
  return model::make_reason(pb::Reason::CLEANING, join(phrases, ", and "));
}

pb::Reason prolog_reason(const Job& job) {
  std::vector<std::string> nodes;
  if (const Step* keeper = find_step(job, model::kExternStep)) {
    for (const std::uint32_t share : keeper->record.unready_shares())
      nodes.push_back(keeper->record.shares(static_cast<int>(share)).node());
  }
  const bool is_controllers = job.record().stage() == pb::JobRecord::CONTROLLER_PROLOG;
  return model::make_reason(pb::Reason::PROLOG, is_controllers  ? "the controller"
                                                : nodes.empty() ? "another component's nodes"
                                                                : fold_hostlist(nodes));
}

}  // namespace allot::core
