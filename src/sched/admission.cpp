#include "sched/admission.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/job_facts.h"
#include "model/make_reason.h"
#include "sched/node_fit.h"
#include "sched/placement.h"

namespace allot::sched {
namespace {

using model::make_reason;

Obstacle over_limit(Fault fault, pb::Reason reason) {
  Error refusal = fail_because(fault, model::reason_detail(reason)).value();
  return {Obstacle::Kind::limit, std::move(reason), std::move(refusal)};
}

Obstacle over_node_limit(const Partition& partition, std::uint64_t wanted, std::uint64_t bound) {
  return over_limit(Fault::invalid_node_count,
                    make_reason(pb::Reason::PARTITION_NODE_LIMIT, partition.spec.name(), wanted, bound));
}

// Counts the partition's nodes by what each lacks.
Obstacle explain_misfit(const Demand& demand, const Partition& partition, const Inventory& inventory) {
  constexpr std::array<std::string_view, 4> kLacks{"would do, but not for the whole job", "with too few CPUs",
                                                   "with too little memory", "without enough of the GRES"};
  std::array<std::size_t, kLacks.size()> counts{};
  const NodeSet& nodes = demand.candidates;
  for (auto node = nodes.find_first(); node != NodeSet::npos; node = nodes.find_next(node)) {
    const NodeFit fit(demand, inventory, node, inventory.nothing_used().nodes[node].amounts);
    ++counts.at(static_cast<std::size_t>(fit.shortage(fit.least())));
  }
  std::vector<std::string> findings;
  if (const auto others = (partition.nodes - nodes).count(); others > 0) {
    findings.push_back(fmt::format("{} excluded or without the features, disk or layout asked for", others));
  }
  for (std::size_t lack = kLacks.size(); lack-- > 0;) {
    if (counts.at(lack) > 0) findings.push_back(fmt::format("{} {}", counts.at(lack), kLacks.at(lack)));
  }
  if (!demand.required.is_subset_of(partition.nodes))
    findings = {"none is the node that is asked for by name"};
  return impossible_because(fail(Fault::node_config_unavailable, "of the {} nodes in partition {}: {}",
                                 partition.nodes.count(), partition.spec.name(), join(findings, "; "))
                                .value());
}

// A job that is merely larger than its partition may wait for the partition to grow.
Obstacle judge_misfit(const Demand& demand, const Partition& partition, const Inventory& inventory) {
  const std::size_t nodes = partition.nodes.count();
  if (demand.min_nodes > nodes) return over_node_limit(partition, demand.min_nodes, nodes);
  const std::uint64_t cpus = std::uint64_t{demand.tasks} * demand.cpus_per_task;
  if (cpus > partition.cpus && demand.max_nodes > nodes &&
      demand.cpus_per_task <= partition.most_cpus_on_a_node) {
    const std::string detail = fmt::format("it asks for {} CPUs, and partition {} has {}", cpus,
                                           partition.spec.name(), partition.cpus);
    return over_limit(Fault::invalid_task_count, make_reason(pb::Reason::PARTITION_CONFIG, detail));
  }
  return explain_misfit(demand, partition, inventory);
}

}  // namespace

std::optional<Obstacle> admit_size(Demand& demand, const Partition& partition, const Inventory& inventory,
                                   const model::Settings& settings) {
  const auto place_if_idle = [&](const Demand& tried) {
    return place(tried, inventory, inventory.nothing_used(), partition.nodes);
  };
  const pb::Partition& spec = partition.spec;
  Demand smallest = demand;
  smallest.as_many_nodes_as_free = false;
  const auto ideal = place_if_idle(smallest);
  if (!ideal) return judge_misfit(demand, partition, inventory);
  if (demand.max_nodes < spec.min_nodes())
    return over_node_limit(partition, demand.max_nodes, spec.min_nodes());

  const auto needed = static_cast<std::uint32_t>(ideal->size());
  demand.fewest_nodes = needed;
  if (demand.min_nodes > spec.max_nodes())
    return over_node_limit(partition, demand.min_nodes, spec.max_nodes());
  demand.max_nodes = std::min(demand.max_nodes, spec.max_nodes());
  if (needed > spec.max_nodes() && !place_if_idle(demand))
    return over_node_limit(partition, needed, spec.max_nodes());

  const std::uint64_t most_memory = memory_policy(spec, settings).max_per_node_mib();
  const Amounts idle;
  const Part& first = ideal->front();
  const auto memory =
      static_cast<std::uint64_t>(NodeFit(demand, inventory, first.node, idle).amounts(first.load).memory_mib);
  if (most_memory > 0 && memory > most_memory) {
    const std::string detail =
        fmt::format("it asks for {}M on a node, and MaxMemPerNode is {}M", memory, most_memory);
    return over_limit(Fault::invalid_memory, make_reason(pb::Reason::PARTITION_CONFIG, detail));
  }
  return std::nullopt;
}

Obstacle impossible_because(const Error& error) {
  return {Obstacle::Kind::impossible, make_reason(pb::Reason::BAD_CONSTRAINTS, error.message), error};
}

std::optional<Obstacle> admit_time(std::uint32_t time_limit_minutes, const Partition& partition) {
  const pb::Partition& spec = partition.spec;
  if (time_limit_minutes > spec.max_time_minutes()) {
    return over_limit(Fault::invalid_time_limit, make_reason(pb::Reason::PARTITION_TIME_LIMIT, spec.name(),
                                                             time_limit_minutes, spec.max_time_minutes()));
  }
  if (spec.state() == pb::Partition::UP || spec.state() == pb::Partition::DRAIN) return std::nullopt;
  const auto code =
      spec.state() == pb::Partition::DOWN ? pb::Reason::PARTITION_DOWN : pb::Reason::PARTITION_INACTIVE;
  return Obstacle{Obstacle::Kind::closed, make_reason(code, spec.name()),
                  fail(Fault::partition_unavailable).value()};
}

}  // namespace allot::sched
