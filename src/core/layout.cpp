#include "core/layout.h"

#include <algorithm>

#include "base/text.h"
#include "core/chronicle.h"
#include "core/licenses.h"
#include "core/limits.h"
#include "core/nodes.h"
#include "core/registry.h"
#include "core/reservations.h"
#include "core/tracking.h"

namespace allot::core {
namespace {

constexpr std::size_t kDecodedInAPass = 8;  // Enough for the submissions of arrays that run side by side.

pb::NodeSpec with_overrides(pb::NodeSpec spec, const pb::NodeRecord& record) {
  if (record.has_weight()) spec.set_weight(record.weight());
  if (record.has_features()) {
    spec.clear_features();
    for (const std::string_view feature : split_list(record.features()))
      spec.add_features(std::string(feature));
  }
  return spec;
}

// KeepPartInfo: edited and created partitions stand, and newly configured ones join them.
void keep_edits(State& state, const std::vector<pb::Partition>& edited) {
  for (const pb::Partition& partition : edited) {
    const auto configured = std::ranges::find(state.partitions, partition.name(), &pb::Partition::name);
    if (configured == state.partitions.end()) {
      state.partitions.push_back(partition);
    } else {
      *configured = partition;
    }
  }
}

bool are_same(const pb::Partition& a, const pb::Partition& b) {
  return a.SerializeAsString() == b.SerializeAsString();
}

// The partitions that differ from how they were configured.
std::vector<pb::Partition> edited_among(const auto& current, const auto& configured) {
  std::vector<pb::Partition> edited;
  for (const pb::Partition& partition : current) {
    if (std::ranges::none_of(configured, [&](const auto& other) { return are_same(partition, other); }))
      edited.push_back(partition);
  }
  return edited;
}

// Waiting tasks come last, since those that run count against their array's throttle.
void track_all(State& state) {
  std::vector<Job*> waiting;
  for (const auto& [key, job] : state.jobs) {
    job->phase() == Phase::waiting ? waiting.push_back(job.get()) : track(state, *job);
    job->is_plain();  // While its record is at hand.
    state.tidy(kDecodedInAPass);
  }
  for (Job* job : waiting) {
    track(state, *job);
    state.tidy(kDecodedInAPass);
  }
}

}  // namespace

void lay_out(State& state) {
  for (const auto& [key, job] : state.jobs) {
    if (job->entries.phase != Phase::none) untrack(state, *job);
    state.tidy(kDecodedInAPass);
  }
  for (auto& [key, submission] : state.submissions) submission->shapes.clear();
  for (auto& [name, node] : state.nodes) {
    node.index.reset();
    node.spec = nullptr;
  }

  state.configured_nodes.clear();
  std::vector<pb::NodeSpec> specs;
  for (const pb::NodeSpec& spec : state.site.config.nodes) {
    Node& node = state.node_named(spec.name());
    node.index = specs.size();
    node.spec = &spec;
    state.configured_nodes.push_back(&node);
    specs.push_back(with_overrides(spec, node.record));
  }
  state.parties.answers = {};
  state.shared_variables = {};
  lay_out_limits(state);
  if (state.scheduler) {
    state.tally.walks += state.scheduler->effort().walks;
    state.tally.total_walk_depth += state.scheduler->effort().total_depth;
  }
  state.scheduler = std::make_unique<sched::Scheduler>(
      state.settings(), sched::Inventory(std::move(specs), all_licenses(state), state.site.config.topology),
      state.partitions, sched::Policy{state.registry, state.ledger, state.quotas}, state.now);
  if (state.site.is_simulated) state.scheduler->never_put_off_walks();

  begin_census(state);
  lay_out_reservations(state);
  for (auto& [name, node] : state.nodes) refresh(state, node);
  track_all(state);
}

void save_partitions(State& state) {
  pb::PartitionEdits edits;
  const std::vector<pb::Partition>& configured = state.site.config.partitions;
  edits.mutable_configured()->Add(configured.begin(), configured.end());
  edits.mutable_current()->Add(state.partitions.begin(), state.partitions.end());
  state.journal.put(pb::Change::PARTITIONS, 0, edits.SerializeAsString());
}

void restore_partitions(State& state, const pb::PartitionEdits& edits) {
  if (std::ranges::equal(edits.configured(), state.site.config.partitions, are_same)) {
    state.partitions.assign(edits.current().begin(), edits.current().end());
  } else if (state.settings().keep_partition_edits) {
    keep_edits(state, edited_among(edits.current(), edits.configured()));
  }
}

void greet_nodes(State& state) {
  for (auto& [name, node] : state.nodes) {
    const auto initial =
        node.spec == nullptr || node.record.has_key() ? pb::NodeSpec::NORMAL : node.spec->initial_state();
    if (initial == pb::NodeSpec::DOWN) node.record.set_down(pb::NodeRecord::ADMINISTRATOR);
    if (initial == pb::NodeSpec::DRAIN || initial == pb::NodeSpec::FAIL)
      node.record.set_drain(pb::NodeRecord::ADMINISTRATOR);
    if (initial == pb::NodeSpec::FAIL) node.record.set_failing(true);
    if (initial != pb::NodeSpec::NORMAL && initial != pb::NodeSpec::FUTURE) {
      set_reason(state, node,
                 node.spec->has_initial_reason() ? node.spec->initial_reason() : "Set in slurm.conf");
    }
    if (!node.is_connected && node.silent_since == kNever) node.silent_since = state.now;
    check_hardware(state, node);
    refresh(state, node);
  }
}

void reconfigure(State& state, Site site) {
  const std::vector<pb::Partition> edited = edited_among(state.partitions, state.site.config.partitions);
  state.site = std::move(site);
  state.ledger.take_settings(state.site.utc_offset);
  state.partitions = state.site.config.partitions;
  if (state.settings().keep_partition_edits) keep_edits(state, edited);
  save_partitions(state);
  for (auto& [name, node] : state.nodes) {
    if (!node.record.has_weight() && !node.record.has_features()) continue;
    node.record.clear_weight();
    node.record.clear_features();
    state.save(node);
  }
  lay_out(state);
  seed_registry(state);
  greet_nodes(state);
  chronicle_inventory(state);
}

}  // namespace allot::core
