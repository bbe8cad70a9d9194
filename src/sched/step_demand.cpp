#include "sched/step_demand.h"

#include <algorithm>
#include <unordered_map>

#include "base/hostlist.h"
#include "sched/demand_parts.h"

namespace allot::sched {
namespace {

constexpr std::size_t kMostNamesInAStep = 200'000;  // They are read again whenever a waiting step is tried.

std::optional<MemoryNeed> step_memory(const pb::Resources& asked) {
  using Per = MemoryNeed::Per;
  if (asked.memory_per_node_mib() > 0) return MemoryNeed{Per::node, {asked.memory_per_node_mib()}};
  if (asked.memory_per_cpu_mib() > 0) return MemoryNeed{Per::cpu, {asked.memory_per_cpu_mib()}};
  if (asked.memory_per_gpu_mib() > 0) return MemoryNeed{Per::gpu, {asked.memory_per_gpu_mib()}};
  return std::nullopt;
}

// Of several ways to count GPUs the finest wins, since the others mostly come from the job's variables.
Result<> resolve_step_gres(const pb::Resources& asked, const pb::Resources& job,
                           const model::Settings& settings, StepNeed& need) {
  using Per = GresNeed::Per;
  if (!asked.gpus_per_socket().empty() && asked.gpus_per_socket() != job.gpus_per_socket())
    return fail(Fault::not_supported, "a step's GPUs are counted by the node, by the task or in all");
  const std::tuple<const std::string&, std::string_view, Per> lists[] = {
      {asked.gpus_per_task(), "gpu", Per::task},
      {asked.gres_per_task(), "", Per::task},
      {asked.gpus(), "gpu", Per::job},
      {asked.gres(), "", Per::node},
      {asked.gpus_per_node(), "gpu", Per::node}};
  for (const auto& [list, implied_name, per] : lists) {
    if (list.empty()) continue;
    ALLOT_ASSIGN(std::vector<GresNeed> more, resolve::parse_gres_list(list, implied_name, per, settings));
    std::vector<GresNeed>& needs = need.gres ? *need.gres : need.gres.emplace();
    std::erase_if(
        more, [&](const auto& each) { return std::ranges::count(needs, each.name, &GresNeed::name) > 0; });
    if (per == Per::job && more.size() > 1)
      return fail(Fault::invalid_gres, "a step's --gpus takes one type");
    needs.insert(needs.end(), more.begin(), more.end());
  }
  if (need.gres)
    std::ranges::stable_partition(*need.gres, [](const auto& each) { return !each.type.empty(); });
  return {};
}

Result<StepNeed> resolve_step_need(const pb::StepRequest& request, const pb::Resources& job,
                                   const model::Settings& settings) {
  const pb::Resources& asked = request.resources();
  const bool holds_nothing = request.kind() != pb::StepRequest::TASKS || request.is_launcher();
  if (holds_nothing) return StepNeed{.overcommits = true};
  StepNeed need{
      .cpus_per_task = std::max(asked.has_cpus_per_task() ? asked.cpus_per_task() : job.cpus_per_task(), 1U),
      .cpus_per_gpu = asked.cpus_per_gpu(),
      .threads_per_core = asked.has_threads_per_core() ? asked.threads_per_core() : job.threads_per_core(),
      .tasks_per_core = asked.tasks_per_core(),
      .is_exact = request.exact() || asked.cpus_per_gpu() > 0,
      .overcommits = asked.overcommit() || job.overcommit(),
      .holds_gres = names_gres(asked) || names_gres(job),
      .memory = step_memory(asked)};
  if (std::max(need.cpus_per_task, need.cpus_per_gpu) > resolve::kMostCpusPerTask)
    return fail(Fault::invalid_task_count, "the limit is {} CPUs for a task", resolve::kMostCpusPerTask);
  if (need.memory && need.memory->amount.count > resolve::kMostMemoryMib) return fail(Fault::invalid_memory);
  ALLOT_TRY(resolve_step_gres(asked, job, settings, need));
  return need;
}

Result<> resolve_step_candidates(const pb::StepRequest& request, const pb::Allocation& allocation,
                                 StepDemand& demand) {
  const auto size = static_cast<std::size_t>(allocation.shares_size());
  std::unordered_map<std::string_view, std::size_t> places;
  for (const pb::NodeShare& share : allocation.shares()) places.emplace(share.node(), places.size());
  ALLOT_ASSIGN(const auto required, expand_hostlist(request.resources().required_nodes()));
  ALLOT_ASSIGN(const auto excluded, expand_hostlist(request.resources().excluded_nodes()));
  if (required.size() + excluded.size() > kMostNamesInAStep)
    return fail(Fault::too_large, "a step's lists of nodes are limited to {} names", kMostNamesInAStep);

  std::vector<bool> is_settled(size);
  for (const std::string& name : required) {
    const auto place = places.find(name);
    if (place == places.end()) return fail(Fault::node_config_unavailable, "the job does not have {}", name);
    if (request.distribution() == pb::StepRequest::ARBITRARY) demand.node_of_rank.push_back(place->second);
    if (!is_settled[place->second]) demand.candidates.push_back(place->second);
    is_settled[place->second] = true;
  }
  demand.required = demand.candidates.size();
  const std::vector<bool> is_required = is_settled;
  for (const std::string& name : excluded) {
    const auto place = places.find(name);
    if (place == places.end()) continue;
    if (is_required[place->second])
      return fail(Fault::node_config_unavailable, "{} is both required and excluded", name);
    is_settled[place->second] = true;
  }
  for (std::size_t place = request.relative(); place < size; ++place) {
    if (!is_settled[place]) demand.candidates.push_back(place);
  }
  return {};
}

Result<> keep_nodes_meeting(const std::string& constraint, const pb::Allocation& allocation,
                            const Inventory& inventory, StepDemand& demand) {
  if (constraint.empty()) return {};
  ALLOT_ASSIGN(const NodeSet meeting, nodes_meeting(constraint, inventory));
  const auto fails = [&](std::size_t place) {
    const auto node = inventory.find_node(allocation.shares(static_cast<int>(place)).node());
    return !node || !meeting[*node];
  };
  const bool rules_out_required =
      std::ranges::any_of(std::span(demand.candidates).first(demand.required), fails);
  std::erase_if(demand.candidates, fails);
  if (rules_out_required || demand.candidates.empty())
    return fail(Fault::node_config_unavailable, "the step's nodes lack the features \"{:.60}\"", constraint);
  return {};
}

std::uint64_t step_tasks(const pb::StepRequest& request, const pb::Resources& job,
                         const pb::Allocation& allocation, const StepDemand& demand) {
  const pb::Resources& asked = request.resources();
  if (asked.has_tasks()) return asked.tasks();
  if (!demand.node_of_rank.empty()) return demand.node_of_rank.size();
  if (request.kind() != pb::StepRequest::TASKS) return request.kind() == pb::StepRequest::INTERACTIVE ? 1 : 0;
  if (const GresNeed* gpus = demand.need.gpus_in_all(); gpus != nullptr && asked.tasks_per_gpu() > 0)
    return gpus->count * asked.tasks_per_gpu();
  const bool has_own_shape = asked.has_tasks_per_node() || asked.has_min_nodes() || demand.required > 0;
  const bool follows_job =
      asked.has_tasks_per_gpu() || (!has_own_shape && (job.has_tasks() || job.has_tasks_per_node()));
  std::uint64_t tasks = 0;
  if (!follows_job) return tasks;
  for (const std::size_t place : demand.candidates)
    tasks += allocation.shares(static_cast<int>(place)).tasks();
  return tasks;
}

Result<> resolve_step_node_counts(const pb::Resources& asked, StepDemand& demand) {
  std::size_t useful = demand.tasks == 0 ? SIZE_MAX : demand.tasks;
  if (const GresNeed* gpus = demand.need.gpus_in_all()) useful = std::min<std::size_t>(useful, gpus->count);
  const std::size_t most = asked.max_nodes() > 0 ? std::min<std::size_t>(asked.max_nodes(), useful) : useful;
  if (demand.required > most) {  // The list is then one to choose from.
    demand.candidates.resize(std::exchange(demand.required, 0));
  }
  const std::size_t least = std::clamp<std::size_t>(asked.min_nodes(), 1, most);
  demand.min_nodes = std::max(least, demand.required);
  demand.max_nodes = std::min(most, demand.candidates.size());
  if (demand.min_nodes > demand.max_nodes) {
    return fail(Fault::invalid_node_count, "it needs {} nodes, and may use {} of the job's", demand.min_nodes,
                demand.candidates.size());
  }
  const bool wants_few = demand.packs || (demand.required > 0 && !asked.has_min_nodes());
  demand.best_nodes = wants_few ? demand.min_nodes : demand.max_nodes;
  return {};
}

}  // namespace

bool names_gres(const pb::Resources& asked) {
  return !(asked.gres().empty() && asked.gpus().empty() && asked.gpus_per_node().empty() &&
           asked.gpus_per_task().empty() && asked.gpus_per_socket().empty() && asked.gres_per_task().empty());
}

Result<StepDemand> resolve_step(const pb::StepRequest& request, const pb::Resources& job,
                                const pb::Allocation& allocation, const Inventory& inventory,
                                const model::Settings& settings) {
  const pb::Resources& asked = request.resources();
  StepDemand demand;
  ALLOT_ASSIGN(demand.need, resolve_step_need(request, job, settings));
  ALLOT_TRY(resolve_step_candidates(request, allocation, demand));
  if (asked.constraint() != job.constraint())
    ALLOT_TRY(keep_nodes_meeting(asked.constraint(), allocation, inventory, demand));

  const std::uint64_t tasks = step_tasks(request, job, allocation, demand);
  const std::uint32_t most_on_a_node = settings.steps.max_tasks_per_node;
  if (tasks > resolve::kMostTasks || (tasks == 0 && asked.tasks_per_node() > most_on_a_node) ||
      tasks > std::uint64_t{most_on_a_node} * allocation.shares_size()) {
    return fail(Fault::invalid_task_count, "MaxTasksPerNode is {}", most_on_a_node);
  }
  if (request.distribution() == pb::StepRequest::ARBITRARY &&
      (tasks == 0 || tasks > demand.node_of_rank.size()))
    return fail("The arbitrary distribution needs a node for each task, and has {}",
                demand.node_of_rank.size());
  demand.tasks = static_cast<std::uint32_t>(tasks);
  demand.node_of_rank.resize(std::min<std::size_t>(tasks, demand.node_of_rank.size()));
  const std::uint32_t unasked = tasks == 0 ? 1 : most_on_a_node;
  demand.tasks_per_node =
      std::min(asked.tasks_per_node() > 0 ? asked.tasks_per_node() : unasked, most_on_a_node);
  demand.packs = tasks > 0 && (request.has_pack() ? request.pack() : settings.pack_nodes);
  ALLOT_TRY(resolve_step_node_counts(asked, demand));
  return demand;
}

}  // namespace allot::sched
