#include "sched/node_fit.h"

#include <algorithm>

#include "base/text.h"
#include "sched/device_picker.h"

namespace allot::sched {
namespace {

// The largest count from `least` to `most` that fits, given that `least` does.
template <typename Count>
Count largest_fitting(Count least, Count most, const auto& fits) {
  if (least >= most) return least;
  if (fits(most)) return most;
  for (--most; least < most;) {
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

bool gres_serves(const pb::GresSpec& kind, const GresNeed& need) {
  return kind.name() == need.name && (need.type.empty() || equals_any_case(need.type, kind.type()));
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

std::uint32_t NodeFit::usable_threads() const {
  const std::uint32_t all = bucket_.layout.per_core;
  return demand_.threads_per_core > 0 ? std::min(demand_.threads_per_core, all) : all;
}

// How many CPUs come together.
std::uint32_t NodeFit::cpu_step() const {
  const CpuLayout& layout = bucket_.layout;
  if (demand_.cpu_unit == model::CpuUnit::socket || demand_.whole_nodes()) return layout.per_socket;
  const bool takes_cores = demand_.cpu_unit == model::CpuUnit::core || usable_threads() < layout.per_core ||
                           demand_.tasks_per_core > 0;
  return takes_cores ? layout.per_core : 1;
}

// The CPUs that must be held for `wanted` of them to be usable by so many tasks.
std::uint64_t NodeFit::cpus_for(std::uint64_t tasks, std::uint64_t wanted) const {
  const std::uint64_t step = cpu_step();
  if (step == 1) return demand_.tasks_per_core > 0 ? std::max(wanted, tasks) : wanted;
  const std::uint64_t usable = usable_threads();
  std::uint64_t cores = divide_up(wanted, usable);
  if (demand_.tasks_per_core == 1)
    cores = std::max(cores, tasks * divide_up<std::uint64_t>(demand_.cpus_per_task, usable));
  if (demand_.tasks_per_core > 1)
    cores = std::max(cores, divide_up<std::uint64_t>(tasks, demand_.tasks_per_core));
  return divide_up(cores * bucket_.layout.per_core, step) * step;
}

std::uint64_t NodeFit::cpus(Load load) const {
  const std::uint64_t tasks = demand_.overcommit ? 1 : load.tasks;
  const std::uint64_t for_gpus = demand_.cpus_per_gpu > 0 ? gpus(load) * demand_.cpus_per_gpu : 0;
  const std::uint64_t held = cpus_for(
      tasks, std::max({tasks * demand_.cpus_per_task, for_gpus, std::uint64_t{demand_.min_cpus_per_node}}));
  return demand_.whole_nodes() ? std::max<std::uint64_t>(held, bucket_.layout.cpus) : held;
}

Mebibytes NodeFit::memory(Load load) const {
  const MemoryNeed& need = demand_.memory;
  switch (need.per) {
    case MemoryNeed::Per::node: return need.amount;
    case MemoryNeed::Per::gpu: return need.amount * gpus(load);
    case MemoryNeed::Per::whole_node: return memory_;
    case MemoryNeed::Per::cpu: break;
  }
  // CPUs that come only with a whole core or node bring their memory along, if the job may use them.
  std::uint64_t usable = std::min<std::uint64_t>(cpus(load), 1U << 24);
  if (demand_.threads_per_core > 0)
    usable = divide_up<std::uint64_t>(usable, bucket_.layout.per_core) * usable_threads();
  if (!demand_.share_memory) return need.amount * usable;
  const std::uint64_t asked = std::uint64_t{demand_.overcommit ? 1 : load.tasks} * demand_.cpus_per_task;
  return std::max(need.amount * std::min(asked, usable), std::min(need.amount * usable, memory_));
}

// Jobs that share their CPUs and jobs that do not keep to different nodes.
std::uint32_t NodeFit::free_cpus() const {
  const bool shares = demand_.jobs_per_cpu > 1;
  if ((shares ? taken_.cpus : taken_.shared_cpus) > 0) return 0;
  const CpuLayout& layout = bucket_.layout;
  const std::uint64_t partitions_limit = std::min<std::uint64_t>(
      demand_.max_cpus_per_node, std::uint64_t{demand_.max_cpus_per_socket} * layout.sockets);
  return static_cast<std::uint32_t>(std::min(
      what_is_left(std::uint64_t{layout.cpus} * demand_.jobs_per_cpu, taken_.cpus + taken_.shared_cpus),
      what_is_left(partitions_limit, taken_.partition_cpus)));
}

std::uint64_t NodeFit::free_gres(int kind) const {
  return what_is_left(bucket_.spec.gres(kind).count(), taken_.gres_of(kind));
}

std::uint64_t NodeFit::free_for(const GresNeed& need) const {
  std::uint64_t count = 0;
  for (int kind = 0; kind < bucket_.spec.gres_size(); ++kind)
    count += gres_serves(bucket_.spec.gres(kind), need) ? free_gres(kind) : 0;
  return count;
}

bool NodeFit::draw_gres(Load load, Drawn& drawn) const {
  drawn.resize(bucket_.spec.gres_size());
  for (const GresNeed& need : demand_.gres) {
    std::uint64_t wanted = amount(need, load);
    for (int kind = 0; kind < bucket_.spec.gres_size() && wanted > 0; ++kind) {
      if (!gres_serves(bucket_.spec.gres(kind), need)) continue;
      const std::uint64_t count = std::min(wanted, free_gres(kind) - drawn[kind]);
      drawn[kind] += count;
      wanted -= count;
    }
    if (wanted > 0) return false;
  }
  return true;
}

// A job that has a node to itself has its GRES too.
NodeFit::Drawn NodeFit::gres_given(Load load) const {
  Drawn drawn;
  draw_gres(load, drawn);
  if (!demand_.whole_nodes() || demand_.jobs_per_cpu > 1) return drawn;
  for (int kind = 0; kind < bucket_.spec.gres_size(); ++kind) {
    if (!bucket_.spec.gres(kind).no_consume()) drawn[kind] = free_gres(kind);
  }
  return drawn;
}

// GPUs that come only with a whole node bring their memory along, as far as there is any to give.
Mebibytes NodeFit::memory_given(Load load) const {
  const MemoryNeed& need = demand_.memory;
  if (need.per != MemoryNeed::Per::gpu || !demand_.whole_nodes()) return memory(load);
  const Drawn given = gres_given(load);
  std::uint64_t count = 0;
  for (int kind = 0; kind < bucket_.spec.gres_size(); ++kind)
    count += bucket_.spec.gres(kind).name() == "gpu" ? given[kind] : 0;
  Mebibytes most{what_is_left(memory_.count, demand_.share_memory ? 0 : taken_.memory_mib)};
  if (need.most_on_a_node.count > 0) most = std::min(most, need.most_on_a_node);
  return std::max(memory(load), std::min(need.amount * std::min<std::uint64_t>(count, 1U << 24), most));
}

bool NodeFit::binds_devices() const {
  return bucket_.has_affinity && !demand_.gres.empty() &&
         (demand_.binding == pb::Resources::ENFORCE_BINDING || demand_.gpus_per_socket > 0);
}

// For most jobs the counts decide: in a cluster that gives out cores, free CPUs are free cores.
bool NodeFit::depends_on_sockets() const {
  if (binds_devices() || demand_.max_cpus_per_socket != kAnyNumber) return true;
  if (concrete_ == nullptr) return false;
  if (demand_.jobs_per_cpu > 1) return true;
  if (demand_.whole_nodes()) return false;
  return demand_.tasks_per_socket > 0 || (demand_.cpu_unit != model::CpuUnit::core && cpu_step() > 1);
}

CpuPicker NodeFit::cpu_picker(Load load, const NodeUsage& used) const {
  const std::uint64_t step = cpu_step();
  std::uint64_t most = bucket_.layout.per_socket;
  if (const std::uint64_t tasks = demand_.tasks_per_socket; tasks > 0) {
    const std::uint64_t even_share = divide_up(cpus(load), bucket_.layout.sockets * step) * step;
    most = std::max(cpus_for(tasks, tasks * demand_.cpus_per_task), even_share);
  }
  return {demand_, bucket_, used, static_cast<std::uint32_t>(step), most};
}

// Without `concrete`, this is a test against an idle node.
bool NodeFit::fits_sockets(Load load) const {
  const NodeUsage idle;
  const NodeUsage& used = concrete_ != nullptr ? *concrete_ : idle;
  const CpuPicker room = cpu_picker(load, used);
  const std::uint64_t wanted = cpus(load);
  if (room.room(kAllSockets) < wanted) return false;
  if (!binds_devices()) return true;
  const Drawn drawn = gres_given(load);
  return DevicePicker(demand_, bucket_, used, drawn, room, wanted, wanted / cpu_step()).lie_as_asked();
}

Shortage NodeFit::shortage(Load load) const {
  if (cpus(load) > std::min(free_cpus(), bucket_.layout.cpus)) return Shortage::cpus;
  if (memory(load).count > what_is_left(memory_.count, demand_.share_memory ? 0 : taken_.memory_mib))
    return Shortage::memory;
  if (!demand_.gres.empty()) {
    if (Drawn drawn; !draw_gres(load, drawn)) return Shortage::gres;
  }
  if (demand_.tasks_per_socket > 0 &&
      load.tasks > std::uint64_t{demand_.tasks_per_socket} * bucket_.layout.sockets)
    return Shortage::sockets;
  return depends_on_sockets() && !fits_sockets(load) ? Shortage::sockets : Shortage::none;
}

std::optional<Load> NodeFit::most() const {
  Load load = least();
  if (shortage(load) != Shortage::none) return std::nullopt;
  const auto with_gpus = [&](std::uint64_t count) {
    return Load{
        demand_.tasks_per_gpu > 0 ? static_cast<std::uint32_t>(count * demand_.tasks_per_gpu) : load.tasks,
        count};
  };
  const auto has_gpus = [&](std::uint64_t count) { return shortage(with_gpus(count)) == Shortage::none; };
  if (binds_devices()) {  // A count of GPUs may bind where a smaller one does not, and the job may get any.
    while (load.job_gpus < demand_.job_gpus && has_gpus(load.job_gpus + 1))
      load = with_gpus(load.job_gpus + 1);
  } else {
    load = with_gpus(largest_fitting(load.job_gpus, demand_.job_gpus, has_gpus));
  }
  if (demand_.tasks_per_gpu > 0) return load;

  std::uint32_t most_tasks =
      demand_.overcommit ? demand_.tasks : std::min(demand_.tasks, bucket_.layout.cpus);
  if (demand_.tasks_per_node > 0) most_tasks = std::min(most_tasks, demand_.tasks_per_node);
  load.tasks = largest_fitting(load.tasks, most_tasks, [&](std::uint32_t tasks) {
    return shortage({tasks, load.job_gpus}) == Shortage::none;
  });
  return load;
}

Amounts NodeFit::amounts(Load load) const {
  Amounts wanted{.memory_mib = static_cast<std::int64_t>(memory_given(load).count)};
  (demand_.jobs_per_cpu > 1 ? wanted.shared_cpus : wanted.cpus) = static_cast<std::int64_t>(cpus(load));
  if (demand_.gres.empty() && !demand_.whole_nodes()) return wanted;
  const Drawn given = gres_given(load);
  for (int kind = 0; kind < bucket_.spec.gres_size(); ++kind)
    wanted.gres.push_back(bucket_.spec.gres(kind).no_consume() ? 0 : static_cast<std::int64_t>(given[kind]));
  return wanted;
}

pb::NodeShare NodeFit::carve(Load load) const {
  ALLOT_ASSERT(concrete_ != nullptr);
  pb::NodeShare share;
  share.set_node(node_.name());
  share.set_tasks(load.tasks);
  share.set_cpus(static_cast<std::uint32_t>(cpus(load)));
  share.set_memory_mib(memory_given(load).count);

  const Drawn given = gres_given(load);
  CpuPicker picker = cpu_picker(load, *concrete_);
  SocketMask near = kAllSockets;
  if (std::ranges::any_of(given, [](std::uint64_t count) { return count > 0; })) {
    const DevicePicker devices(demand_, bucket_, *concrete_, given, picker, share.cpus(),
                               share.cpus() / cpu_step());
    const auto indexes = devices.pick();
    near = devices.near();
    for (int kind = 0; kind < bucket_.spec.gres_size(); ++kind) {
      if (given[kind] == 0) continue;
      pb::GresShare& gres = *share.add_gres();
      gres.set_name(bucket_.spec.gres(kind).name());
      gres.set_type(bucket_.spec.gres(kind).type());
      gres.set_count(given[kind]);
      gres.mutable_indexes()->Add(indexes[kind].begin(), indexes[kind].end());
    }
  }
  if (share.cpus() == bucket_.layout.cpus) {
    share.add_cpu_ranges(0);
    share.add_cpu_ranges(share.cpus() - 1);
  } else {
    set_cpu_ranges(std::move(picker).pick(share.cpus(), near), share);
  }
  return share;
}

}  // namespace allot::sched
