#include "cli/check/summary.h"

#include <map>

#include <fmt/core.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/time.h"
#include "base/units.h"

namespace allot::cli::check {
namespace {

std::string describe_node(const pb::NodeSpec& node) {
  std::string text = fmt::format("CPUs={} S:C:T={}:{}:{} RealMemory={}", node.cpus(), node.sockets(),
                                 node.cores_per_socket(), node.threads_per_core(), node.memory_mib());
  std::vector<std::string> resources;
  for (const pb::GresSpec& gres : node.gres()) {
    resources.push_back(
        fmt::format("{}:{}{}{}", gres.name(), gres.type(), gres.type().empty() ? "" : ":", gres.count()));
  }
  if (!resources.empty()) text += " Gres=" + join(resources);
  if (!node.features().empty()) text += " Features=" + join(node.features());
  if (node.weight() != 1) text += fmt::format(" Weight={}", node.weight());
  if (node.initial_state() != pb::NodeSpec::NORMAL) {
    text += " State=" + pb::NodeSpec::InitialState_Name(node.initial_state());
  }
  return text;
}

std::string describe_nodes(const std::vector<pb::NodeSpec>& nodes) {
  std::map<std::string, std::vector<std::string>> names_by_kind;
  std::vector<const std::string*> kinds;  // In order of their first nodes.
  for (const pb::NodeSpec& node : nodes) {
    const auto [entry, is_new] = names_by_kind.try_emplace(describe_node(node));
    if (is_new) kinds.push_back(&entry->first);
    entry->second.push_back(node.name());
  }
  std::string text;
  for (const std::string* kind : kinds) {
    text += fmt::format("  NodeName={} {}\n", fold_hostlist(names_by_kind.at(*kind)), *kind);
  }
  return text;
}

std::string describe_partition(const pb::Partition& partition) {
  const std::uint32_t limit = partition.max_time_minutes();
  return fmt::format(
      "  PartitionName={} Nodes={} MaxTime={} State={}{}\n", partition.name(), partition.nodes(),
      limit == kUnlimited ? "UNLIMITED" : format_long_duration(std::chrono::minutes{limit}),
      pb::Partition::State_Name(partition.state()), partition.is_default() ? " Default=YES" : "");
}

}  // namespace

std::string summarise(const model::Config& config) {
  std::uint64_t cpus = 0;
  Mebibytes memory;
  for (const pb::NodeSpec& node : config.nodes) {
    cpus += node.cpus();
    memory += Mebibytes{node.memory_mib()};
  }
  std::string text =
      fmt::format("Cluster {}: Nodes={} CPUs={} Memory={} Partitions={}\n", config.settings.cluster_name,
                  config.nodes.size(), cpus, format_memory(memory), config.partitions.size());
  text += describe_nodes(config.nodes);
  for (const pb::Partition& partition : config.partitions) text += describe_partition(partition);
  for (const model::License& license : config.licenses)
    text += fmt::format("  License={}:{}\n", license.name, license.count);
  return text;
}

}  // namespace allot::cli::check
