#include "step/cpu_plan.h"

#include <algorithm>
#include <limits>
#include <set>

#include "step/cpu_dealer.h"

namespace allot::step::affinity {
namespace {

using CpuKind = model::CpuBinding::Kind;
using Masks = std::vector<TaskCpus>;

// The thread, core, socket or domain to which a binding of this kind widens a CPU.
unsigned unit_of(CpuKind kind, const CpuMap& map, NodeCpu cpu) {
  switch (kind) {
    case CpuKind::rank:
    case CpuKind::threads: return static_cast<unsigned>(cpu);
    case CpuKind::cores: return map.core_of(cpu);
    case CpuKind::sockets: return map.socket_of(cpu);
    default: return map.domain_of(cpu);
  }
}

std::set<unsigned> units_of(CpuKind kind, const CpuMap& map, const std::vector<NodeCpu>& cpus) {
  std::set<unsigned> units;
  for (const NodeCpu cpu : cpus) units.insert(unit_of(kind, map, cpu));
  return units;
}

// The first `count` CPUs of each core or socket.
std::vector<NodeCpu> first_of_each(CpuKind kind, unsigned count, const CpuMap& map,
                                   const std::vector<NodeCpu>& cpus) {
  std::vector<NodeCpu> kept;
  for (std::size_t at = 0; at < cpus.size(); ++at) {
    if (at < count || unit_of(kind, map, cpus[at - count]) != unit_of(kind, map, cpus[at]))
      kept.push_back(cpus[at]);
  }
  return kept;
}

class CpuPlanner {
 public:
  CpuPlanner(CpuWish wish, const CpuMap& map, const std::vector<NodeCpu>& cpus)
      : wish_(std::move(wish)),
        map_(map),
        all_(cpus),
        usable_(wish_.threads_per_core == 0
                    ? cpus
                    : first_of_each(CpuKind::cores, wish_.threads_per_core, map, cpus)) {}

  Result<Masks> plan() const {
    switch (const CpuKind kind = wish_.binding.kind) {
      case CpuKind::none: return unbound();
      case CpuKind::unstated: return automatic();
      case CpuKind::rank:
      case CpuKind::rank_ldom: return by_rank(kind);
      case CpuKind::map_cpu:
      case CpuKind::mask_cpu: return by_cpu_list();
      case CpuKind::map_ldom:
      case CpuKind::mask_ldom: return by_domain_list();
      default: return dealt(kind, usable_);
    }
  }

 private:
  std::uint64_t socket_bit(NodeCpu cpu) const {
    const unsigned socket = map_.socket_of(cpu);
    return socket < std::numeric_limits<std::uint64_t>::digits ? std::uint64_t{1} << socket : 0;
  }

  TaskCpus all_of(const std::vector<NodeCpu>& cpus) const {
    TaskCpus task{map_.kernel_cpus(cpus, wish_.threads_per_core)};
    for (const NodeCpu cpu : cpus) task.sockets |= socket_bit(cpu);
    return task;
  }

  TaskCpus widen(CpuKind kind, const std::set<unsigned>& units) const {
    std::vector<NodeCpu> cpus = usable_;
    std::erase_if(cpus, [&](NodeCpu cpu) { return !units.contains(unit_of(kind, map_, cpu)); });
    return all_of(cpus);
  }

  Masks unbound() const {
    Masks masks = dealt(CpuKind::threads, usable_);
    for (TaskCpus& mask : masks) mask.cpus.clear();
    return masks;
  }

  // Binds to whichever unit the step has exactly as many of as its tasks have CPUs.
  Masks automatic() const {
    for (const CpuKind kind : {CpuKind::threads, CpuKind::cores, CpuKind::sockets}) {
      const std::vector<NodeCpu> one_of_each = first_of_each(kind, 1, map_, usable_);
      if (one_of_each.size() == wish_.tasks * wish_.cpus_per_task) return dealt(kind, one_of_each);
    }
    if (wish_.binding.fallback != CpuKind::unstated) return dealt(wish_.binding.fallback, usable_);
    return Masks(wish_.tasks, all_of(usable_));
  }

  // Tasks that are bound to cores share none if there are enough.
  unsigned tasks_per_core(CpuKind kind, const std::vector<NodeCpu>& from) const {
    if (wish_.tasks_per_core != 0 || kind != CpuKind::cores) return wish_.tasks_per_core;
    const std::size_t cores = units_of(kind, map_, from).size();
    const std::size_t threads = from.size() / cores;
    return wish_.tasks * ((wish_.cpus_per_task + threads - 1) / threads) <= cores ? 1 : 0;
  }

  Masks dealt(CpuKind kind, const std::vector<NodeCpu>& from) const {
    CpuDealer dealer(map_, from, wish_.distribution, tasks_per_core(kind, from));
    Masks masks(wish_.tasks);
    for (auto& mask : masks) {
      mask = widen(kind, units_of(kind, map_, dealer.deal_task(std::min(wish_.cpus_per_task, from.size()))));
    }
    return masks;
  }

  Masks by_rank(CpuKind kind) const {
    const std::set<unsigned> distinct = units_of(kind, map_, usable_);
    const std::vector<unsigned> units(distinct.begin(), distinct.end());
    Masks masks(wish_.tasks);
    for (std::size_t task = 0; task < masks.size(); ++task)
      masks[task] = widen(kind, {units[task % units.size()]});
    return masks;
  }

  Failed outside(std::string_view unit, unsigned id) const {
    return fail("CPU binding outside of job step allocation, allocated CPUs are: {}. The step has no {} {}",
                format_mask(map_.kernel_cpus(all_), 0), unit, id);
  }

  Result<Masks> by_cpu_list() const {
    const std::vector<unsigned> ours = map_.kernel_cpus(all_);
    Masks masks(wish_.tasks);
    for (std::size_t task = 0; task < masks.size(); ++task) {
      std::set<unsigned> mask;
      for (const unsigned id : wish_.binding.list.for_task(task)) {
        const bool is_real = std::ranges::binary_search(ours, id);
        if (!is_real && !(map_.wraps() && std::ranges::binary_search(all_, NodeCpu{id})))
          return outside("CPU", id);
        mask.insert(is_real ? id : map_.threads_of(NodeCpu{id}).front().number);
      }
      masks[task].cpus.assign(mask.begin(), mask.end());
      for (const NodeCpu cpu : all_) {
        const auto is_chosen = [&](const Machine::Cpu& thread) { return mask.contains(thread.number); };
        if (std::ranges::any_of(map_.threads_of(cpu), is_chosen)) masks[task].sockets |= socket_bit(cpu);
      }
    }
    return masks;
  }

  Result<Masks> by_domain_list() const {
    const std::set<unsigned> ours = units_of(CpuKind::ldoms, map_, usable_);
    Masks masks(wish_.tasks);
    for (std::size_t task = 0; task < masks.size(); ++task) {
      const std::vector<unsigned>& ids = wish_.binding.list.for_task(task);
      for (const unsigned id : ids) {
        if (!ours.contains(id)) return outside("CPU in locality domain", id);
      }
      masks[task] = widen(CpuKind::ldoms, {ids.begin(), ids.end()});
    }
    return masks;
  }

  CpuWish wish_;
  const CpuMap& map_;
  const std::vector<NodeCpu>& all_;
  std::vector<NodeCpu> usable_;  // Without the threads that are to stay idle.
};

}  // namespace

Result<Masks> plan_cpus(CpuWish wish, const CpuMap& map, const std::vector<NodeCpu>& cpus) {
  return CpuPlanner(std::move(wish), map, cpus).plan();
}

std::string format_mask(std::span<const unsigned> ids, std::size_t width) {
  for (const unsigned id : ids) width = std::max<std::size_t>(width, id + 1);
  std::vector<unsigned> digits((std::max<std::size_t>(width, 1) + 3) / 4);
  for (const unsigned id : ids) digits[digits.size() - 1 - id / 4] |= 1U << id % 4;
  std::string text = "0x";
  for (const unsigned digit : digits) text += fmt::format("{:X}", digit);
  return text;
}

}  // namespace allot::step::affinity
