#include "sched/demand.h"

#include <algorithm>

#include "sched/demand_parts.h"

namespace allot::sched {
namespace {

using resolve::kMostCpusPerTask;

Result<> check_magnitudes(const pb::Resources& asked) {
  if (std::max({asked.cpus_per_task(), asked.cpus_per_gpu(), asked.tasks_per_node(), asked.tasks_per_socket(),
                asked.tasks_per_gpu(), asked.min_cpus_per_node()}) > kMostCpusPerTask) {
    return fail(Fault::node_config_unavailable, "the limit is {} CPUs or tasks on a node", kMostCpusPerTask);
  }
  if (std::max(asked.tasks(), asked.min_nodes()) > resolve::kMostTasks) {
    return fail(Fault::invalid_task_count, "the limit is {} tasks or nodes", resolve::kMostTasks);
  }
  if (std::max({asked.memory_per_node_mib(), asked.memory_per_cpu_mib(), asked.memory_per_gpu_mib()}) >
      resolve::kMostMemoryMib) {
    return fail(Fault::node_config_unavailable, "no node has that much memory");
  }
  return {};
}

// A partition's own SelectTypeParameters count only in a cluster that gives out cores or sockets.
void choose_units(const pb::Resources& asked, const pb::Partition& partition, const model::Settings& settings,
                  Demand& demand) {
  using enum model::CpuUnit;
  demand.cpu_unit = settings.cpu_unit;
  demand.share_memory = !settings.count_memory;
  const std::string& own = partition.select_parameters();
  if (!own.empty() && (settings.cpu_unit == core || settings.cpu_unit == socket)) {
    demand.cpu_unit = own.starts_with("CR_SOCKET") ? socket : core;
    demand.share_memory = !own.ends_with("_MEMORY");
  }
  if (asked.exclusive() || partition.exclusive()) demand.cpu_unit = node;
  if (!partition.exclusive() && (partition.force_sharing() || (asked.oversubscribe() && !asked.exclusive())))
    demand.jobs_per_cpu = std::max(partition.jobs_per_cpu(), 1U);
}

void limit_cpus(const Partition& partition, Demand& demand) {
  if (partition.spec.max_cpus_per_node() > 0) demand.max_cpus_per_node = partition.spec.max_cpus_per_node();
  if (partition.spec.max_cpus_per_socket() == 0) return;
  demand.max_cpus_per_socket = partition.spec.max_cpus_per_socket();
  // A limit on sockets is one on nodes too, so the partition's CPUs must be counted there.
  demand.max_cpus_per_node = std::min(demand.max_cpus_per_node, kAnyNumber - 1);
}

void lay_out_tasks(const pb::Resources& asked, const model::Settings& settings, Demand& demand) {
  demand.even_tasks = asked.spread() || asked.overcommit() || (demand.whole_nodes() && !settings.pack_nodes);
  if (asked.overcommit()) return;
  demand.tasks_per_socket = asked.tasks_per_socket();
  demand.tasks_per_core = asked.has_tasks_per_core() ? asked.tasks_per_core() : settings.one_task_per_core;
}

MemoryNeed choose_memory(const pb::Resources& asked, const pb::MemoryPolicy& policy, bool has_gpus,
                         bool counted) {
  using Per = MemoryNeed::Per;
  if (asked.memory_per_cpu_mib() > 0) return {Per::cpu, {asked.memory_per_cpu_mib()}};
  if (asked.memory_per_gpu_mib() > 0 && has_gpus) return {Per::gpu, {asked.memory_per_gpu_mib()}};
  if (asked.memory_per_node_mib() > 0) return {Per::node, {asked.memory_per_node_mib()}};
  if (!asked.has_memory_per_node_mib() && !asked.has_memory_per_cpu_mib()) {
    if (policy.default_per_gpu_mib() > 0 && has_gpus) return {Per::gpu, {policy.default_per_gpu_mib()}};
    if (policy.default_per_cpu_mib() > 0) return {Per::cpu, {policy.default_per_cpu_mib()}};
    if (policy.default_per_node_mib() > 0) return {Per::node, {policy.default_per_node_mib()}};
    if (!counted) return {};
    if (policy.max_per_cpu_mib() > 0) return {Per::cpu, {policy.max_per_cpu_mib()}};
  }
  if (policy.max_per_node_mib() > 0) return {Per::node, {policy.max_per_node_mib()}};
  return {Per::whole_node, {}};
}

// Memory beyond MaxMemPerCPU is paid for with more CPUs.
void charge_cpus_for_memory(std::uint64_t most_per_cpu, Demand& demand) {
  if (most_per_cpu == 0) return;
  const std::uint64_t cpus =
      std::min<std::uint64_t>(divide_up(demand.memory.amount.count, most_per_cpu), kMostCpusPerTask);
  if (demand.memory.per == MemoryNeed::Per::node) {
    demand.min_cpus_per_node = std::max(demand.min_cpus_per_node, static_cast<std::uint32_t>(cpus));
  } else if (demand.memory.per == MemoryNeed::Per::cpu && cpus > 1) {
    demand.cpus_per_task =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(demand.cpus_per_task * cpus, kMostCpusPerTask));
    demand.memory.amount.count = divide_up(demand.memory.amount.count, cpus);
  }
}

Result<> resolve_memory(const pb::Resources& asked, const pb::MemoryPolicy& policy, Demand& demand) {
  const bool has_gpus = std::ranges::count(demand.gres, "gpu", &GresNeed::name) > 0;
  if (!has_gpus && (asked.memory_per_gpu_mib() > 0 || asked.cpus_per_gpu() > 0)) {
    return fail(Fault::invalid_gres, "memory or CPUs are given for each GPU, and no GPU is asked for");
  }
  demand.memory = choose_memory(asked, policy, has_gpus, !demand.share_memory);
  demand.memory.most_on_a_node = {policy.max_per_node_mib()};
  charge_cpus_for_memory(policy.max_per_cpu_mib(), demand);
  return {};
}

}  // namespace

pb::MemoryPolicy memory_policy(const pb::Partition& partition, const model::Settings& settings) {
  pb::MemoryPolicy policy = settings.memory;
  const pb::MemoryPolicy& own = partition.memory();
  if (own.has_default_per_node_mib()) policy.clear_default_per_cpu_mib();
  if (own.has_max_per_node_mib()) policy.clear_max_per_cpu_mib();
  if (own.has_max_per_cpu_mib()) policy.clear_max_per_node_mib();
  policy.MergeFrom(own);
  return policy;
}

Result<Demand> resolve_demand(const pb::Resources& resources, const Partition& partition,
                              const Inventory& inventory, const model::Settings& settings) {
  ALLOT_TRY(check_magnitudes(resources));
  const pb::Partition& spec = partition.spec;
  Demand demand{
      .partition = spec.name(),
      .min_nodes = std::max(resources.min_nodes(), 1U),
      .max_nodes = resources.max_nodes() > 0 ? resources.max_nodes() : kAnyNumber,
      .least_loaded_first = settings.least_loaded_first || spec.least_loaded_first(),
      .tasks = resources.tasks(),
      .tasks_per_node = resources.tasks_per_node(),
      .cpus_per_task = std::max(resources.cpus_per_task(), 1U),
      .min_cpus_per_node = std::max(resources.min_cpus_per_node(), 1U),
      .cpus_per_gpu = resources.cpus_per_gpu(),
      .threads_per_core = resources.threads_per_core(),
      .overcommit = resources.overcommit(),
      .fill_sockets = settings.fill_sockets || resources.cpus_per_task() > 1,
      .binding = resources.gres_binding(),
  };
  if (!resources.has_cpus_per_gpu() && !resources.has_cpus_per_task()) {
    demand.cpus_per_gpu =
        spec.has_default_cpus_per_gpu() ? spec.default_cpus_per_gpu() : settings.default_cpus_per_gpu;
  }
  if (!resources.has_gres_binding() && settings.enforce_binding)
    demand.binding = pb::Resources::ENFORCE_BINDING;
  choose_units(resources, spec, settings, demand);
  limit_cpus(partition, demand);
  lay_out_tasks(resources, settings, demand);
  ALLOT_TRY(resolve::gres(resources, settings, demand));
  ALLOT_TRY(resolve::nodes(resources, partition, inventory, settings, demand));
  ALLOT_TRY(resolve::job_gpus(demand));
  ALLOT_TRY(resolve::licenses(resources, inventory, settings, demand));
  ALLOT_TRY(resolve_memory(resources, memory_policy(spec, settings), demand));
  return demand;
}

}  // namespace allot::sched
