#include "sched/node_fit.h"

#include <algorithm>

#include "base/text.h"

namespace allot::sched {
namespace {

// The largest count from `least` to `most` that fits, given that `least` does.
template <typename Count>
Count largest_fitting(Count least, Count most, const auto& fits) {
  while (least < most) {
    const Count middle = least + (most - least + 1) / 2;
    if (fits(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

// A node may have shrunk under its jobs.
std::uint64_t what_is_left(std::uint64_t total, std::int64_t used) {
  return total - std::min<std::uint64_t>(total, std::max<std::int64_t>(used, 0));
}

}  // namespace

std::uint64_t NodeFit::amount(const GresNeed& need, Load load) const {
  if (need.per == GresNeed::Per::job) return load.job_gpus;
  return need.per == GresNeed::Per::task ? need.count * load.tasks : need.count;
}

std::uint64_t NodeFit::gpus(Load load) const {
  std::uint64_t count = 0;
  for (const GresNeed& need : demand_.gres) count += need.name == "gpu" ? amount(need, load) : 0;
  return std::min<std::uint64_t>(count, 1U << 24);  // Past any node's, and safe to multiply.
}

std::uint64_t NodeFit::cpus(Load load) const {
  const std::uint64_t tasks = demand_.overcommit ? 1 : load.tasks;
  const std::uint64_t wanted = std::max({tasks * demand_.cpus_per_task, gpus(load) * demand_.cpus_per_gpu,
                                         std::uint64_t{demand_.min_cpus_per_node}});
  const std::uint64_t sockets = std::max(spec_.sockets(), 1U);
  const std::uint64_t per_core =
      std::max<std::uint64_t>(spec_.cpus() / (sockets * std::max(spec_.cores_per_socket(), 1U)), 1);
  const std::uint64_t usable =
      demand_.threads_per_core > 0 ? std::min<std::uint64_t>(demand_.threads_per_core, per_core) : per_core;
  std::uint64_t cores = divide_up(wanted, usable);
  if (demand_.tasks_per_core > 0)
    cores = std::max(cores, divide_up<std::uint64_t>(tasks, demand_.tasks_per_core));

  const std::uint64_t in_cores = cores * per_core;
  switch (demand_.cpu_unit) {
    case model::CpuUnit::cpu: return usable < per_core || demand_.tasks_per_core > 0 ? in_cores : wanted;
    case model::CpuUnit::core: return in_cores;
    case model::CpuUnit::socket: {
      const std::uint64_t per_socket = std::max<std::uint64_t>(spec_.cpus() / sockets, 1);
      return divide_up(in_cores, per_socket) * per_socket;
    }
    case model::CpuUnit::node: break;
  }
  return std::max<std::uint64_t>(in_cores, spec_.cpus());
}

Mebibytes NodeFit::memory(Load load) const {
  const MemoryNeed& need = demand_.memory;
  switch (need.per) {
    case MemoryNeed::Per::node: return need.amount;
    case MemoryNeed::Per::gpu: return need.amount * gpus(load);
    case MemoryNeed::Per::whole_node: return memory_;
    case MemoryNeed::Per::cpu: break;
  }
  // CPUs that come only with a whole core or node bring their memory along, as far as the node has any.
  const std::uint64_t tasks = demand_.overcommit ? 1 : load.tasks;
  const std::uint64_t asked = std::max(tasks * demand_.cpus_per_task, gpus(load) * demand_.cpus_per_gpu);
  const std::uint64_t given = demand_.threads_per_core > 0 && !demand_.whole_nodes() ? asked : cpus(load);
  return std::max(need.amount * asked, std::min(need.amount * given, memory_));
}

std::uint32_t NodeFit::free_cpus() const {
  const std::uint64_t sharable = what_is_left(spec_.cpus(), taken_.cpus);
  return static_cast<std::uint32_t>(
      std::min({sharable, what_is_left(sharable * demand_.jobs_per_cpu, taken_.shared_cpus),
                what_is_left(demand_.max_cpus_per_node, taken_.partition_cpus)}));
}

std::uint64_t NodeFit::free_gres(int kind) const {
  return what_is_left(spec_.gres(kind).count(), taken_.gres_of(kind));
}

std::optional<NodeFit::Drawn> NodeFit::draw_gres(Load load) const {
  Drawn drawn(spec_.gres_size());
  for (const GresNeed& need : demand_.gres) {
    std::uint64_t wanted = amount(need, load);
    for (int kind = 0; kind < spec_.gres_size(); ++kind) {
      const pb::GresSpec& gres = spec_.gres(kind);
      if (gres.name() != need.name || !(need.type.empty() || equals_any_case(need.type, gres.type())))
        continue;
      const std::uint64_t taken = std::min(wanted, free_gres(kind) - drawn[kind]);
      drawn[kind] += taken;
      wanted -= taken;
    }
    if (wanted > 0) return std::nullopt;
  }
  return drawn;
}

Shortage NodeFit::shortage(Load load) const {
  if (cpus(load) > free_cpus()) return Shortage::cpus;
  if (memory(load).count > what_is_left(memory_.count, demand_.share_memory ? 0 : taken_.memory_mib))
    return Shortage::memory;
  if (!demand_.gres.empty() && !draw_gres(load)) return Shortage::gres;
  return Shortage::none;
}

std::optional<Load> NodeFit::most() const {
  const Load floor = least();
  if (shortage(floor) != Shortage::none) return std::nullopt;
  std::uint32_t most_tasks = std::max(demand_.tasks, floor.tasks);
  if (demand_.tasks_per_node > 0) most_tasks = std::min(most_tasks, demand_.tasks_per_node);
  const auto fits = [&](Load load) { return shortage(load) == Shortage::none; };
  return Load{largest_fitting(floor.tasks, most_tasks,
                              [&](std::uint32_t tasks) { return fits({tasks, floor.job_gpus}); }),
              largest_fitting(floor.job_gpus, demand_.job_gpus,
                              [&](std::uint64_t count) { return fits({floor.tasks, count}); })};
}

Amounts NodeFit::amounts(Load load) const {
  Amounts wanted{.memory_mib = static_cast<std::int64_t>(memory(load).count)};
  (demand_.jobs_per_cpu > 1 ? wanted.shared_cpus : wanted.cpus) = static_cast<std::int64_t>(cpus(load));
  if (demand_.gres.empty() && !demand_.whole_nodes()) return wanted;
  const auto drawn = draw_gres(load);
  ALLOT_ASSERT(drawn);
  for (int kind = 0; kind < spec_.gres_size(); ++kind) {
    const std::uint64_t count = demand_.whole_nodes() ? free_gres(kind) : (*drawn)[kind];
    wanted.gres.push_back(spec_.gres(kind).no_consume() ? 0 : static_cast<std::int64_t>(count));
  }
  return wanted;
}

pb::NodeShare NodeFit::carve(Load load) const {
  ALLOT_ASSERT(concrete_ != nullptr);
  pb::NodeShare share;
  share.set_node(spec_.name());
  share.set_tasks(load.tasks);
  share.set_cpus(static_cast<std::uint32_t>(cpus(load)));
  share.set_memory_mib(memory(load).count);
  const auto drawn = draw_gres(load);
  ALLOT_ASSERT(drawn);
  for (int kind = 0; kind < spec_.gres_size(); ++kind) {
    const pb::GresSpec& spec = spec_.gres(kind);
    const std::uint64_t count =
        demand_.whole_nodes() && !spec.no_consume() ? free_gres(kind) : (*drawn)[kind];
    if (count == 0) continue;
    pb::GresShare& gres = *share.add_gres();
    gres.set_name(spec.name());
    gres.set_type(spec.type());
    gres.set_count(count);
    if (spec.files().empty()) continue;
    const std::vector<std::uint32_t>& busy = concrete_->devices[kind];
    for (auto index = first_device_index(spec_, kind); std::cmp_less(gres.indexes_size(), count); ++index) {
      if (std::ranges::find(busy, index) == busy.end()) gres.add_indexes(index);
    }
  }
  return share;
}

}  // namespace allot::sched
