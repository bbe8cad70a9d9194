#include <algorithm>
#include <map>

#include "sched/demand.h"

namespace allot::sched {
namespace {

std::uint32_t clamped(std::uint64_t count) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(count, kAnyNumber));
}

}  // namespace

pb::Sizing size_up(const Demand& demand, const Partition& partition, const Inventory& inventory) {
  std::uint64_t nodes = demand.min_nodes;
  if (!demand.overcommit) {
    const std::uint32_t tasks_on_largest = std::max(partition.most_cpus_on_a_node / demand.cpus_per_task, 1U);
    nodes = std::clamp(divide_up(demand.tasks, tasks_on_largest), demand.min_nodes, demand.max_nodes);
  }
  const std::uint64_t tasks = demand.tasks > 0 ? demand.tasks : nodes * demand.least_tasks_on_a_node();

  std::map<std::string, std::uint64_t> tres;
  for (const GresNeed& need : demand.gres) {
    const std::uint64_t times = need.per == GresNeed::Per::node   ? nodes
                                : need.per == GresNeed::Per::task ? tasks
                                                                  : 1;
    tres["gres/" + need.name] += need.count * times;
    if (!need.type.empty()) tres["gres/" + need.name + ":" + need.type] += need.count * times;
  }
  for (const std::vector<LicenseNeed>& choice : demand.license_choices) {
    for (const LicenseNeed& need : choice)
      tres["license/" + inventory.licenses()[need.license].name] = need.count;
  }
  const std::uint64_t gpus = tres["gres/gpu"];
  const std::uint64_t cpus =
      std::max((demand.overcommit ? nodes : tasks) * demand.cpus_per_task, gpus * demand.cpus_per_gpu);
  tres["billing"] = tres["cpu"] = cpus;
  tres["node"] = nodes;

  pb::Sizing sizing;
  const std::uint64_t memory = demand.memory.amount.count;
  switch (demand.memory.per) {
    case MemoryNeed::Per::cpu:
      sizing.set_memory_per_cpu_mib(memory);
      tres["mem"] = memory * cpus;
      break;
    case MemoryNeed::Per::gpu: tres["mem"] = memory * gpus; break;
    case MemoryNeed::Per::node:
      sizing.set_memory_per_node_mib(memory);
      tres["mem"] = memory * nodes;
      break;
    case MemoryNeed::Per::whole_node:
      sizing.set_memory_per_node_mib(0);
      if (demand.candidates.any())
        tres["mem"] = inventory.memory(demand.candidates.find_first()).count * nodes;
      break;
  }
  sizing.set_nodes(clamped(nodes));
  sizing.set_tasks(clamped(tasks));
  sizing.set_cpus(clamped(cpus));
  const std::uint64_t task_cpus = std::uint64_t{demand.cpus_per_task} * std::max(demand.tasks_per_node, 1U);
  sizing.set_cpus_per_node(std::max(demand.min_cpus_per_node, clamped(task_cpus)));
  for (const auto& [name, count] : tres) {
    if (count == 0) continue;
    pb::Tres& entry = *sizing.add_tres();
    entry.set_name(name);
    entry.set_count(count);
  }
  return sizing;
}

}  // namespace allot::sched
