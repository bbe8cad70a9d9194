#include "core/census.h"

#include <unordered_map>

#include "core/state.h"

namespace allot::core {
namespace {

// Each partition splits every class of nodes into those that it has and the rest.
void number_memberships(State& state) {
  std::uint32_t classes = 1;
  for (const sched::Partition& partition : state.scheduler->timeline().partitions()) {
    std::unordered_map<std::uint32_t, std::uint32_t> split_from;
    const sched::NodeSet& members = partition.nodes;
    for (auto node = members.find_first(); node != sched::NodeSet::npos; node = members.find_next(node)) {
      std::uint32_t& membership = state.census.nodes[node].membership;
      const auto [entry, is_new] = split_from.try_emplace(membership, classes);
      if (is_new) ++classes;
      membership = entry->second;
    }
  }
}

void set_flag(Census::Entry& entry, Census::Flag flag, bool is_set) {
  entry.flags = static_cast<std::uint16_t>(is_set ? entry.flags | flag : entry.flags & ~flag);
}

void note_work(State& state, const Node& node, sched::NodeIndex index) {
  Census::Entry& entry = state.census.nodes[index];
  Census::Counts& counts = state.census.counts[index];
  const sched::Amounts& used = state.scheduler->usage().nodes[index].amounts;
  counts.allocated_cpus =
      static_cast<std::uint32_t>(std::min<std::int64_t>(used.cpus + used.shared_cpus, counts.cpus));
  set_flag(entry, Census::in_use, counts.allocated_cpus > 0 || used.memory_mib != 0);
  set_flag(entry, Census::full, counts.allocated_cpus == counts.cpus);
  set_flag(entry, Census::completing, counts.completing_jobs > 0 || !node.strays.empty());
  entry.has_jobs = !node.jobs.empty();
}

}  // namespace

void begin_census(State& state) {
  Census& census = state.census = {};
  const auto specs = state.scheduler->inventory().nodes();
  census.nodes.resize(specs.size());
  census.counts.reserve(specs.size());
  for (const pb::NodeSpec& spec : specs) {
    const NameRun name = NameRun::of(spec.name());
    if (census.names.empty() || !census.names.back().run.extend(name))
      census.names.push_back({census.counts.size(), name});
    census.counts.push_back({.cpus = spec.cpus()});
  }
  number_memberships(state);
}

void note_in_census(State& state, const Node& node) {
  if (!node.index) return;
  const pb::NodeRecord& record = node.record;
  Census::Entry& entry = state.census.nodes[*node.index];
  set_flag(entry, Census::connected, node.is_connected);
  set_flag(entry, Census::registered, node.hardware.has_value());
  set_flag(entry, Census::future, node.spec->initial_state() == pb::NodeSpec::FUTURE);
  set_flag(entry, Census::down, node.is_down());
  set_flag(entry, Census::drained, node.is_drained());
  set_flag(entry, Census::too_small, record.drain() == pb::NodeRecord::TOO_SMALL);
  set_flag(entry, Census::failing, record.failing());
  entry.has_notes = !record.reason().empty() || !record.comment().empty() || !record.extra().empty();
  note_work(state, node, *node.index);
}

void count_in_census(State& state, const Node& node, const Job& job, bool is_entering) {
  if (!node.index) return;
  std::uint32_t& completing = state.census.counts[*node.index].completing_jobs;
  if (job.record().completing()) is_entering ? ++completing : --completing;
  note_work(state, node, *node.index);
}

}  // namespace allot::core
