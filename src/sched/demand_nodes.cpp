// The nodes of a request: which, how many, and how they lie.

#include <algorithm>

#include "base/hostlist.h"
#include "sched/demand_parts.h"

namespace allot::sched::resolve {
namespace {

// `feature{ssd}`, `switch{leaf1}`, `block{b1}`, `switchwith{n1}` or `blockwith{n1}`.
Result<NodeSet> evaluate_host_function(std::string_view call, const Inventory& inventory) {
  const std::size_t brace = call.find('{');
  const std::string_view function = call.substr(0, brace);
  const std::string argument(call.substr(brace + 1, call.size() - brace - 2));
  if (const NodeSet* nodes = inventory.with_feature(argument); nodes != nullptr && function == "feature")
    return *nodes;

  const Topology& topology = inventory.topology();
  const std::string kind = topology.has_blocks() ? "block" : "switch";
  std::uint32_t unit = Topology::kOutside;
  if (const auto node = inventory.find_node(argument); node && function == kind + "with")
    unit = topology.unit_of(*node);
  const auto named = std::ranges::find(topology.units(), argument, &Topology::Unit::name);
  if (function == kind && named != topology.units().end()) unit = named - topology.units().begin();
  if (unit == Topology::kOutside) return fail(Fault::invalid_node_name, "{:.60} stands for no node", call);
  NodeSet nodes = inventory.no_nodes();
  for (NodeIndex node = 0; node < nodes.size(); ++node) nodes[node] = topology.is_within(node, unit);
  return nodes;
}

Result<NodeSet> look_up_nodes(const std::string& list, const Inventory& inventory) {
  constexpr int kMostFunctions = 64;
  const auto names = expand_hostlist(list);
  if (!names) return fail_because(Fault::invalid_node_name, names.error().message);
  NodeSet nodes = inventory.no_nodes();
  int functions = 0;
  for (const std::string& name : *names) {
    if (const auto index = inventory.find_node(name)) {
      nodes.set(*index);
      continue;
    }
    if (!name.ends_with('}') || name.find('{') == std::string::npos)
      return fail(Fault::invalid_node_name, "there is no node {}", name);
    if (++functions > kMostFunctions)
      return fail(Fault::invalid_node_name, "the limit is {} functions in a host list", kMostFunctions);
    ALLOT_ASSIGN(const NodeSet meant, evaluate_host_function(name, inventory));
    nodes |= meant;
  }
  return nodes;
}

void narrow(Demand& demand, Filter filter, const NodeSet& nodes, std::string_view how) {
  if (demand.candidates.is_subset_of(nodes)) return;
  demand.ruled_out.emplace_back(filter, demand.candidates - nodes);
  demand.candidates &= nodes;
  demand.narrowing += fmt::format("{} {}", demand.narrowing.empty() ? "" : " and", how);
}

Result<> apply_constraint(const std::string& text, const Inventory& inventory, Demand& demand) {
  if (text.empty()) return {};
  ALLOT_ASSIGN(Constraint constraint, parse_constraint(text, inventory));
  narrow(demand, Filter::features, constraint.nodes, fmt::format("with the features \"{:.80}\"", text));
  if (constraint.alternatives.size() > 1) demand.alternatives = std::move(constraint.alternatives);
  demand.quotas = std::move(constraint.quotas);
  std::uint64_t counted = 0;
  for (const Quota& quota : demand.quotas) counted += quota.count;
  const std::uint32_t most = std::min(demand.max_nodes, demand.tasks > 0 ? demand.tasks : kMostTasks);
  if (counted > most)
    return fail(Fault::invalid_feature, "the counts add up to {} nodes, and the job can have {}", counted,
                most);
  demand.min_nodes = std::max(demand.min_nodes, static_cast<std::uint32_t>(counted));
  return {};
}

void apply_least_sizes(const pb::Resources& asked, const Inventory& inventory, Demand& demand) {
  const auto at_least = [&](Filter filter, std::uint64_t least, auto size, std::string_view what) {
    if (least == 0) return;
    NodeSet large = ~inventory.no_nodes();
    for (const Bucket& bucket : inventory.buckets()) {
      if ((bucket.spec.*size)() >= least) continue;
      for (const NodeIndex node : bucket.members) large.reset(node);
    }
    narrow(demand, filter, large, fmt::format("with {}{}", least, what));
  };
  at_least(Filter::disk, asked.tmp_disk_mib(), &pb::NodeSpec::tmp_disk_mib, "M of temporary disk");
  at_least(Filter::layout, asked.min_sockets_per_node(), &pb::NodeSpec::sockets, " sockets");
  at_least(Filter::layout, asked.min_cores_per_socket(), &pb::NodeSpec::cores_per_socket,
           " cores in a socket");
  at_least(Filter::layout, asked.threads_per_core(), &pb::NodeSpec::threads_per_core, " threads in a core");
}

Result<> apply_host_lists(const pb::Resources& asked, const Inventory& inventory, Demand& demand) {
  ALLOT_ASSIGN(demand.required, look_up_nodes(asked.required_nodes(), inventory));
  if (!asked.excluded_nodes().empty()) {
    ALLOT_ASSIGN(const NodeSet excluded, look_up_nodes(asked.excluded_nodes(), inventory));
    if (demand.required.intersects(excluded))
      return fail(Fault::invalid_node_name, "a node is both required and excluded");
    narrow(demand, Filter::exclusion, ~excluded, "outside --exclude");
  }
  if (asked.required_nodes().empty()) return {};
  const auto listed = static_cast<std::uint32_t>(demand.required.count());
  if (listed > demand.max_nodes || (demand.tasks > 0 && listed > demand.tasks)) {
    // More are listed than wanted, so the list is a choice.
    narrow(demand, Filter::node_list, demand.required, "in --nodelist");
    demand.required.reset();
  } else {
    demand.required_count = listed;
    demand.min_nodes = std::max(demand.min_nodes, listed);
  }
  return {};
}

// A node needs a task, and a GPU if they are counted for the job, so those counts bound the nodes.
Result<> bound_node_count(const pb::Resources& asked, const Partition& partition, Demand& demand) {
  if (demand.min_nodes > demand.max_nodes)
    return fail(Fault::invalid_node_count, "the least is above the most");
  if (demand.tasks > 0) {
    demand.min_nodes = std::min(demand.min_nodes, demand.tasks);
    demand.max_nodes = std::min(demand.max_nodes, demand.tasks);
    if (!asked.has_min_nodes() && demand.tasks_per_node > 0) {
      demand.min_nodes = std::max(demand.min_nodes, divide_up(demand.tasks, demand.tasks_per_node));
    }
  }
  if (demand.job_gpus > 0) {
    if (demand.job_gpus < demand.min_nodes) {
      return fail(Fault::invalid_gres, "{} GPUs cannot be spread over {} nodes", demand.job_gpus,
                  demand.min_nodes);
    }
    demand.max_nodes = std::min(demand.max_nodes, static_cast<std::uint32_t>(demand.job_gpus));
  }
  demand.max_nodes = std::max(demand.max_nodes, demand.min_nodes);
  demand.min_nodes = std::max(demand.min_nodes, std::min(partition.spec.min_nodes(), demand.max_nodes));
  demand.as_many_nodes_as_free = (asked.has_max_nodes() || (asked.spread() && demand.tasks > 0)) &&
                                 demand.max_nodes > demand.min_nodes && !asked.use_min_nodes();
  if (!asked.has_max_nodes() && demand.tasks == 0 && demand.job_gpus == 0)
    demand.max_nodes = demand.min_nodes;
  return {};
}

Result<> apply_node_counts(const pb::Resources& asked, Demand& demand) {
  if (asked.node_counts().empty()) return {};
  std::ranges::copy_if(asked.node_counts(), std::back_inserter(demand.node_counts), [&](std::uint32_t count) {
    return demand.min_nodes <= count && count <= demand.max_nodes;
  });
  if (demand.node_counts.empty()) {
    return fail(Fault::invalid_node_count,
                "the job needs from {} to {} nodes, and none of its sizes is among those", demand.min_nodes,
                demand.max_nodes);
  }
  std::ranges::sort(demand.node_counts);
  demand.min_nodes = demand.node_counts.front();
  demand.max_nodes = demand.node_counts.back();
  return {};
}

Result<> apply_segments(std::uint32_t size, Demand& demand) {
  if (size == 0 || demand.max_nodes <= size) return {};
  if (demand.min_nodes > size && demand.max_nodes / size * size < demand.min_nodes)
    return fail(Fault::invalid_topology, "{} nodes are not a multiple of --segment={}", demand.min_nodes,
                size);
  if (demand.required_count > 0 && demand.required_count < demand.min_nodes)
    return fail(Fault::invalid_topology,
                "with --segment, --nodelist must name at least the {} nodes asked for", demand.min_nodes);
  demand.segment_nodes = size;
  return {};
}

Result<> arrange(const pb::Resources& asked, const Topology& topology, const model::Settings& settings,
                 Demand& demand) {
  // A job that takes one whole node should leave the emptier switches and blocks alone. Finding out which
  // they are means a look at every node.
  constexpr std::size_t kMostNodesWeighedForOne = 1024;
  if (demand.max_nodes == 1 && (topology.units().empty() || !demand.whole_nodes() ||
                                demand.candidates.count() > kMostNodesWeighedForOne))
    return {};
  if (topology.has_blocks()) {
    demand.arrangement = Arrangement::blocks;
    ALLOT_TRY(apply_segments(asked.segment_nodes(), demand));
  } else if (topology.is_tree()) {
    demand.switches = asked.spread() ? 0 : asked.switches();
    const bool is_waived = asked.spread() || demand.least_loaded_first || settings.topology_optional;
    if (demand.switches > 0 || !is_waived) demand.arrangement = Arrangement::tree;
  } else if (asked.contiguous()) {
    demand.arrangement = Arrangement::contiguous;
  }
  if (!demand.quotas.empty() && (demand.segment_nodes > 0 || demand.arrangement == Arrangement::contiguous))
    return fail(Fault::invalid_feature, "counts are not supported together with --contiguous or --segment");
  return {};
}

}  // namespace

Result<> nodes(const pb::Resources& asked, const Partition& partition, const Inventory& inventory,
               const model::Settings& settings, Demand& demand) {
  demand.candidates = partition.nodes;
  ALLOT_TRY(apply_host_lists(asked, inventory, demand));
  ALLOT_TRY(apply_constraint(asked.constraint(), inventory, demand));
  apply_least_sizes(asked, inventory, demand);
  ALLOT_TRY(bound_node_count(asked, partition, demand));
  ALLOT_TRY(apply_node_counts(asked, demand));
  return arrange(asked, inventory.topology(), settings, demand);
}

}  // namespace allot::sched::resolve
