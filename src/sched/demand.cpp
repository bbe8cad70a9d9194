#include "sched/demand.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"
#include "sched/constraint.h"

namespace allot::sched {
namespace {

// Together these keep every product of a request's numbers within 64 bits.
constexpr std::uint32_t kMostCpusPerTask = 65'535;
constexpr std::uint32_t kMostTasks = 1U << 26;
constexpr std::uint64_t kMostMemoryMib = std::uint64_t{1} << 36;
constexpr std::uint64_t kMostGpus = 1U << 24;
constexpr std::uint64_t kMostLicenses = 1U << 31;

Result<> check_magnitudes(const pb::Resources& asked) {
  if (std::max({asked.cpus_per_task(), asked.cpus_per_gpu(), asked.tasks_per_node(),
                asked.min_cpus_per_node()}) > kMostCpusPerTask) {
    return fail(Fault::node_config_unavailable, "the limit is {} CPUs or tasks on a node", kMostCpusPerTask);
  }
  if (std::max(asked.tasks(), asked.min_nodes()) > kMostTasks) {
    return fail(Fault::invalid_task_count, "the limit is {} tasks or nodes", kMostTasks);
  }
  if (std::max({asked.memory_per_node_mib(), asked.memory_per_cpu_mib(), asked.memory_per_gpu_mib()}) >
      kMostMemoryMib) {
    return fail(Fault::node_config_unavailable, "no node has that much memory");
  }
  return {};
}

// `name[:type][:count]`, or without the name if `implied_name` gives it.
Result<GresNeed> parse_gres(std::string_view text, std::string_view implied_name, GresNeed::Per per) {
  std::vector<std::string_view> parts = split(text.substr(text.starts_with("gres/") ? 5 : 0), ':');
  if (parts.size() > 1 && parts[0] == "gres") parts.erase(parts.begin());
  if (!implied_name.empty() && parts[0] != implied_name) parts.insert(parts.begin(), implied_name);
  GresNeed need{.name = std::string(parts[0]), .per = per};
  if (const auto count = parse_count(parts.back()); count && parts.size() > 1) {
    need.count = *count;
    parts.pop_back();
  }
  if (parts.size() > 2 || parts.back().empty() || (need.name == "gpu" && need.count > kMostGpus)) {
    return fail(Fault::invalid_gres, "\"{:.60}\" is not name[:type][:count]", text);
  }
  if (parts.size() == 2) need.type = parts[1];
  return need;
}

Result<> resolve_gres(const pb::Resources& asked, const model::Settings& settings, Demand& demand) {
  using Per = GresNeed::Per;
  const std::tuple<const std::string&, std::string_view, Per> lists[] = {
      {asked.gres(), "", Per::node},
      {asked.gpus_per_node(), "gpu", Per::node},
      {asked.gpus_per_task(), "gpu", Per::task},
      {asked.gpus(), "gpu", Per::job}};
  for (const auto& [list, implied_name, per] : lists) {
    if (equals_any_case(list, "none")) continue;
    for (const std::string_view item : split_list(list)) {
      ALLOT_ASSIGN(GresNeed need, parse_gres(item, implied_name, per));
      if (std::ranges::find(settings.gres_types, need.name) == settings.gres_types.end()) {
        return fail(Fault::invalid_gres, "this cluster has no resource named \"{:.60}\"", need.name);
      }
      if (need.count > 0) demand.gres.push_back(std::move(need));
    }
  }
  std::ranges::stable_partition(demand.gres, [](const GresNeed& need) { return !need.type.empty(); });
  return {};
}

// GPUs may be counted in two ways at once. A total then fixes the number of nodes or of tasks.
Result<> reconcile_gpu_counts(Demand& demand) {
  using Per = GresNeed::Per;
  const auto find = [&](Per per) {
    return std::ranges::find_if(demand.gres,
                                [&](const GresNeed& need) { return need.name == "gpu" && need.per == per; });
  };
  if (std::ranges::count(demand.gres, Per::job, &GresNeed::per) > 1) {
    return fail(Fault::invalid_gres, "--gpus with several types is not supported; use --gres");
  }
  for (const auto& [whole, part] :
       {std::pair(Per::job, Per::node), {Per::job, Per::task}, {Per::node, Per::task}}) {
    const auto total = find(whole);
    const auto each = find(part);
    if (total == demand.gres.end() || each == demand.gres.end()) continue;
    const auto times = static_cast<std::uint32_t>(total->count / each->count);
    std::uint32_t& count = part == Per::node   ? demand.max_nodes
                           : whole == Per::job ? demand.tasks
                                               : demand.tasks_per_node;
    const bool agrees =
        part == Per::node ? demand.min_nodes <= times && times <= count : count == 0 || count == times;
    if (total->count % each->count != 0 || !agrees) {
      return fail(Fault::invalid_gres, "{} GPUs in shares of {} do not fit the request", total->count,
                  each->count);
    }
    count = times;
    if (part == Per::node) demand.min_nodes = times;
    if (each->type.empty()) each->type = total->type;
    demand.gres.erase(total);
  }
  if (const auto total = find(Per::job); total != demand.gres.end()) demand.job_gpus = total->count;
  return {};
}

Result<> resolve_licenses(std::string_view list, const Inventory& inventory, Demand& demand) {
  if (list.find('|') != std::string_view::npos) {
    return fail(Fault::invalid_license, "a choice of licences with | is not supported");
  }
  std::vector<LicenseNeed> needs;
  for (const std::string_view item : split_list(list)) {
    const std::size_t mark = std::min(item.find_first_of(":*="), item.size());
    const auto license = inventory.find_license(item.substr(0, mark));
    const auto count = mark == item.size() ? 1 : parse_count(item.substr(mark + 1));
    if (!license) return fail(Fault::invalid_license, "there is no licence \"{:.60}\"", item.substr(0, mark));
    if (!count || *count > kMostLicenses)
      return fail(Fault::invalid_license, "bad count in \"{:.60}\"", item);
    auto need = std::ranges::find(needs, *license, &LicenseNeed::license);
    if (need == needs.end()) need = needs.insert(need, {*license, 0});
    need->count += *count;
    const model::License& pool = inventory.licenses()[*license];
    if (need->count > pool.count) {
      return fail(Fault::invalid_license, "{} of {} asked for, and there are {}", need->count, pool.name,
                  pool.count);
    }
  }
  if (!needs.empty()) demand.license_choices.push_back(std::move(needs));
  return {};
}

Result<NodeSet> look_up_nodes(const std::string& list, const Inventory& inventory) {
  const auto names = expand_hostlist(list);
  if (!names) return fail_because(Fault::invalid_node_name, names.error().message);
  NodeSet nodes = inventory.no_nodes();
  for (const std::string& name : *names) {
    const auto index = inventory.find_node(name);
    if (!index) return fail(Fault::invalid_node_name, "there is no node {}", name);
    nodes.set(*index);
  }
  return nodes;
}

Result<> resolve_nodes(const pb::Resources& asked, const Partition& partition, const Inventory& inventory,
                       Demand& demand) {
  ALLOT_ASSIGN(demand.required, look_up_nodes(asked.required_nodes(), inventory));
  ALLOT_ASSIGN(const NodeSet excluded, look_up_nodes(asked.excluded_nodes(), inventory));
  if (demand.required.intersects(excluded)) {
    return fail(Fault::invalid_node_name, "a node is both required and excluded");
  }
  demand.candidates = partition.nodes - excluded;
  if (!asked.constraint().empty()) {
    ALLOT_ASSIGN(const NodeSet featured, nodes_meeting(asked.constraint(), inventory));
    demand.candidates &= featured;
  }
  for (const Bucket& bucket : inventory.buckets()) {
    const pb::NodeSpec& node = inventory.nodes()[bucket.example];
    if (node.tmp_disk_mib() < asked.tmp_disk_mib() || node.sockets() < asked.min_sockets_per_node() ||
        node.cores_per_socket() < asked.min_cores_per_socket() ||
        node.threads_per_core() < asked.threads_per_core()) {
      demand.candidates -= bucket.nodes;
    }
  }
  const auto listed = static_cast<std::uint32_t>(demand.required.count());
  if (listed > demand.max_nodes || (demand.tasks > 0 && listed > demand.tasks)) {
    // More are listed than wanted, so the list is a choice.
    demand.candidates &= demand.required;
    demand.required.reset();
  } else {
    demand.min_nodes = std::max(demand.min_nodes, listed);
  }
  return {};
}

// A node needs a task, and a GPU if they are counted for the job, so those counts bound the nodes.
Result<> bound_node_count(const pb::Resources& asked, const Partition& partition, Demand& demand) {
  if (demand.min_nodes > demand.max_nodes)
    return fail(Fault::invalid_node_count, "the least is above the most");
  if (demand.tasks > 0) {
    if (demand.required.none()) demand.min_nodes = std::min(demand.min_nodes, demand.tasks);
    demand.max_nodes = std::min(demand.max_nodes, std::max(demand.tasks, demand.min_nodes));
    if (!asked.has_min_nodes() && demand.tasks_per_node > 0) {
      demand.min_nodes = std::max(demand.min_nodes, divide_up(demand.tasks, demand.tasks_per_node));
    }
    if (demand.tasks < demand.min_nodes) {
      return fail(Fault::invalid_node_count, "{} nodes are listed for {} tasks", demand.min_nodes,
                  demand.tasks);
    }
  }
  if (demand.job_gpus > 0) {
    if (demand.job_gpus < demand.min_nodes) {
      return fail(Fault::invalid_gres, "{} GPUs cannot be spread over {} nodes", demand.job_gpus,
                  demand.min_nodes);
    }
    demand.max_nodes = std::min(demand.max_nodes, static_cast<std::uint32_t>(demand.job_gpus));
  }
  demand.min_nodes = std::max(demand.min_nodes, std::min(partition.spec.min_nodes(), demand.max_nodes));
  demand.as_many_nodes_as_free =
      asked.has_max_nodes() && demand.max_nodes > demand.min_nodes && !asked.use_min_nodes();
  return {};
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
      .tasks = resources.tasks(),
      .tasks_per_node = resources.tasks_per_node(),
      .cpus_per_task = std::max(resources.cpus_per_task(), 1U),
      .min_cpus_per_node = std::max(resources.min_cpus_per_node(), 1U),
      .max_cpus_per_node = spec.max_cpus_per_node() > 0 ? spec.max_cpus_per_node() : kAnyNumber,
      .cpus_per_gpu = resources.cpus_per_gpu(),
      .threads_per_core = resources.threads_per_core(),
      .tasks_per_core = resources.tasks_per_core(),
      .overcommit = resources.overcommit(),
      .cpu_unit = resources.exclusive() || spec.exclusive() ? model::CpuUnit::node : settings.cpu_unit,
      .share_memory = !settings.count_memory,
      .least_loaded_first = settings.least_loaded_first || spec.least_loaded_first(),
  };
  if (!resources.has_cpus_per_gpu() && !resources.has_cpus_per_task()) {
    demand.cpus_per_gpu =
        spec.has_default_cpus_per_gpu() ? spec.default_cpus_per_gpu() : settings.default_cpus_per_gpu;
  }
  ALLOT_TRY(resolve_gres(resources, settings, demand));
  ALLOT_TRY(reconcile_gpu_counts(demand));
  ALLOT_TRY(resolve_licenses(resources.licenses(), inventory, demand));
  ALLOT_TRY(resolve_nodes(resources, partition, inventory, demand));
  ALLOT_TRY(bound_node_count(resources, partition, demand));

  const bool has_gpus = std::ranges::count(demand.gres, "gpu", &GresNeed::name) > 0;
  if (!has_gpus && (resources.memory_per_gpu_mib() > 0 || resources.cpus_per_gpu() > 0)) {
    return fail(Fault::invalid_gres, "memory or CPUs are given for each GPU, and no GPU is asked for");
  }
  const pb::MemoryPolicy policy = memory_policy(spec, settings);
  demand.memory = choose_memory(resources, policy, has_gpus, settings.count_memory);
  charge_cpus_for_memory(policy.max_per_cpu_mib(), demand);
  return demand;
}

}  // namespace allot::sched
