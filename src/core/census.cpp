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

}  // namespace

void begin_census(State& state) {
  Census& census = state.census = {};
  const auto specs = state.scheduler->inventory().nodes();
  census.nodes.reserve(specs.size());
  for (const pb::NodeSpec& spec : specs) {
    const NameRun name = NameRun::of(spec.name());
    if (census.names.empty() || !census.names.back().run.extend(name))
      census.names.push_back({census.nodes.size(), name});
    census.nodes.push_back({.cpus = spec.cpus()});
  }
  number_memberships(state);
}

void note_in_census(State& state, const Node& node) {
  if (!node.index) return;
  const pb::NodeRecord& record = node.record;
  Census::Entry& entry = state.census.nodes[*node.index];
  entry.condition = 0;
  for (const bool flag :
       {node.is_connected, node.hardware.has_value(), node.spec->initial_state() == pb::NodeSpec::FUTURE,
        node.is_down(), node.is_drained(), record.drain() == pb::NodeRecord::TOO_SMALL, record.failing()})
    entry.condition = static_cast<std::uint16_t>(entry.condition * 2 + (flag ? 1 : 0));
  entry.has_strays = !node.strays.empty();
  entry.has_notes = !record.reason().empty() || !record.comment().empty() || !record.extra().empty();
}

void count_in_census(State& state, const Node& node, const Job& job, bool is_entering) {
  if (!node.index) return;
  Census::Entry& entry = state.census.nodes[*node.index];
  is_entering ? ++entry.jobs : --entry.jobs;
  if (job.record().completing()) is_entering ? ++entry.completing_jobs : --entry.completing_jobs;
}

}  // namespace allot::core
