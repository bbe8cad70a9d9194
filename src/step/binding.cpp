#include "step/binding.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <set>

#include "base/text.h"
#include "step/cpu_plan.h"

namespace allot::step::affinity {
namespace {

using model::CpuBinding;
using model::Hint;
using model::MemoryBinding;

struct Wishes {
  CpuWish cpus;
  MemoryBinding memory;
  bool reports_cpus = false;  // In variables.
  bool reports_memory = false;

  bool needs_machine() const {
    return cpus.binding.kind != CpuBinding::Kind::none || cpus.binding.is_verbose == true || reports_memory;
  }
};

template <typename Value>
Result<Value> for_option(std::string_view option, Result<Value> parsed) {
  if (!parsed) return fail("{}: {}", option, parsed.error().message);
  return parsed;
}

CpuBinding::Kind implied_kind(const pb::TaskBinding& options, Hint hint) {
  if (options.tasks_per_core() == 1 || hint == Hint::compute_bound || hint == Hint::memory_bound) {
    return CpuBinding::Kind::cores;
  }
  const bool is_implied =
      options.tasks_per_core() > 1 || options.threads_per_core() > 0 || hint != Hint::none;
  return is_implied ? CpuBinding::Kind::threads : CpuBinding::Kind::unstated;
}

// The user's --cpu-bind, then what the other options imply, then the site's default, then automatic binding.
Result<CpuWish> read_cpu_wish(const pb::TaskBinding& options, const pb::NodePolicy& policy) {
  CpuWish wish{.threads_per_core = options.threads_per_core(), .tasks_per_core = options.tasks_per_core()};
  ALLOT_ASSIGN(wish.binding, for_option("--cpu-bind", model::parse_cpu_binding(options.cpus())));
  ALLOT_ASSIGN(wish.distribution,
               for_option("--distribution", model::parse_cpu_distribution(options.distribution())));
  ALLOT_ASSIGN(const Hint hint, for_option("--hint", model::parse_hint(options.hint())));
  ALLOT_ASSIGN(const CpuBinding site,
               for_option("TaskPluginParam", model::parse_cpu_binding(policy.default_cpu_binding())));

  using Order = model::CpuDistribution::Order;
  const bool is_distributed =
      wish.distribution.sockets != Order::unstated || wish.distribution.cores != Order::unstated;
  if (hint != Hint::none && hint != Hint::multithread && wish.threads_per_core == 0)
    wish.threads_per_core = 1;
  if (hint == Hint::memory_bound && !is_distributed) wish.distribution.sockets = Order::fcyclic;

  using Kind = CpuBinding::Kind;
  CpuBinding& binding = wish.binding;
  if (binding.kind == Kind::unstated) binding.kind = implied_kind(options, hint);
  if (binding.kind == Kind::unstated && binding.fallback == Kind::unstated) {
    binding.kind = site.kind;
    binding.list = site.list;
    binding.fallback = site.fallback;
    const bool is_automatic = binding.kind == Kind::unstated;
    if (is_automatic && is_distributed && site.fallback == Kind::unstated) binding.fallback = Kind::threads;
    if (is_automatic && binding.fallback == Kind::unstated && !policy.binds_tasks())
      binding.kind = Kind::none;
  }
  if (!binding.is_verbose) binding.is_verbose = site.is_verbose;
  return wish;
}

Result<Wishes> read_wishes(const pb::StepOrder& order) {
  const pb::NodePolicy& policy = order.surroundings().policy();
  Wishes wishes;
  if (!order.has_tasks()) {
    // A script gets all of its job's CPUs, as one task that asks for more than there are.
    wishes.cpus.binding.kind = policy.binds_tasks() ? CpuBinding::Kind::threads : CpuBinding::Kind::none;
    wishes.cpus.cpus_per_task = model::kBindingIds;
    return wishes;
  }
  const pb::TaskBinding& options = order.tasks().spec().binding();
  ALLOT_ASSIGN(wishes.cpus, read_cpu_wish(options, policy));
  ALLOT_ASSIGN(wishes.memory, for_option("--mem-bind", model::parse_memory_binding(options.memory())));
  wishes.cpus.tasks = static_cast<std::size_t>(std::max(order.launch().step_share().ranks_size(), 1));
  const pb::Grant& grant = order.tasks().grant();
  if (const auto slot = order.tasks().slot(); slot < static_cast<unsigned>(grant.slots_size())) {
    if (const auto part = grant.slots(static_cast<int>(slot)).part();
        part < static_cast<unsigned>(grant.parts_size())) {
      wishes.cpus.cpus_per_task = std::max(grant.parts(static_cast<int>(part)).cpus_per_task(), 1U);
    }
  }
  const CpuBinding& cpus = wishes.cpus.binding;
  wishes.reports_cpus =
      policy.binds_tasks() || cpus.kind != CpuBinding::Kind::none || cpus.is_verbose == true;
  wishes.reports_memory = !options.memory().empty();
  return wishes;
}

Result<std::vector<unsigned>> plan_memory(const MemoryBinding& wish, std::size_t task, const Machine& machine,
                                          const std::vector<unsigned>& cpus) {
  using Kind = MemoryBinding::Kind;
  if (wish.kind == Kind::none || (wish.kind == Kind::unstated && !wish.only_prefers)) return {};
  if (wish.kind == Kind::rank) return std::vector{machine.memory_nodes[task % machine.memory_nodes.size()]};
  if (wish.list.entries.empty()) {
    std::set<unsigned> near;
    for (const Machine::Cpu& cpu : machine.cpus) {
      if (std::ranges::binary_search(cpus, cpu.number)) near.insert(cpu.memory_node);
    }
    return std::vector(near.begin(), near.end());
  }
  for (const unsigned node : wish.list.for_task(task)) {
    if (std::ranges::binary_search(machine.memory_nodes, node)) continue;
    return fail("--mem-bind: there is no NUMA node {}; the mask of this node's is {}", node,
                format_mask(machine.memory_nodes, 0));
  }
  return wish.list.for_task(task);
}

void add_bind_variables(Binding& binding, std::string_view name, bool is_verbose, std::string_view prefer,
                        std::string_view type, std::string_view list) {
  const std::string_view verbosity = is_verbose ? "verbose" : "quiet";
  binding.variables.push_back(
      fmt::format("{}={},{}{}{}{}", name, verbosity, prefer, prefer.empty() ? "" : ",", type, list));
  binding.variables.push_back(fmt::format("{}_VERBOSE={}", name, verbosity));
  binding.variables.push_back(fmt::format("{}_TYPE={}", name, type));
  binding.variables.push_back(fmt::format("{}_LIST={}", name, list));
  if (!prefer.empty()) binding.variables.push_back(fmt::format("{}_PREFER={}", name, prefer));
}

std::string bind_remark(const pb::Launch& launch, std::size_t task, std::string_view option,
                        std::string_view type, std::span<const unsigned> ids) {
  const auto& ranks = launch.step_share().ranks();
  return fmt::format("{}={:<4} - {}, task {:2} {:2}: mask {}{}\n", option,
                     to_upper(type.substr(0, type.find_first_of("_:"))), launch.node(),
                     ranks.empty() ? 0 : ranks[static_cast<int>(task)], task, to_lower(format_mask(ids, 0)),
                     type == "none" ? "" : " set");
}

// `unbound` are the CPUs that a task may use if it is not bound.
void report_cpus(const CpuBinding& wish, const pb::Launch& launch, const std::vector<unsigned>& unbound,
                 std::vector<Binding>& bindings) {
  const bool is_generated = wish.list.entries.empty() && wish.kind != CpuBinding::Kind::none;
  const std::string type = binding_word(is_generated ? CpuBinding::Kind::mask_cpu : wish.kind);
  std::string list = wish.list.text;
  for (const Binding& binding : bindings) {
    if (is_generated) list += (list.empty() ? "" : ",") + format_mask(binding.cpus, unbound.back() + 1);
  }
  // Linux runs no program that has a variable of 128 KiB, which thousands of wide masks would be.
  if (list.size() > model::kBindingBytes) list.clear();
  for (std::size_t task = 0; task < bindings.size(); ++task) {
    Binding& binding = bindings[task];
    add_bind_variables(binding, "SLURM_CPU_BIND", wish.is_verbose == true, "", type, list);
    if (wish.is_verbose != true) continue;
    binding.remark +=
        bind_remark(launch, task, "cpu-bind", type, binding.cpus.empty() ? unbound : binding.cpus);
  }
}

void report_memory(const MemoryBinding& wish, const pb::Launch& launch, const Machine& machine,
                   std::size_t task, Binding& binding) {
  const bool is_bound = !binding.memory_nodes.empty();
  const auto unstated = is_bound ? MemoryBinding::Kind::local : MemoryBinding::Kind::none;
  const std::string type = binding_word(wish.kind == MemoryBinding::Kind::unstated ? unstated : wish.kind);
  add_bind_variables(binding, "SLURM_MEM_BIND", wish.is_verbose == true, wish.only_prefers ? "prefer" : "",
                     type, wish.list.text);
  if (wish.is_verbose != true) return;
  binding.remark +=
      bind_remark(launch, task, "mem-bind", type, is_bound ? binding.memory_nodes : machine.memory_nodes);
}

Result<std::vector<Binding>> grant_wishes(const Wishes& wishes, const pb::StepOrder& order,
                                          const Machine& machine) {
  const CpuMap map(order.surroundings().node(), machine);
  const std::vector<NodeCpu> ours = map.step_cpus(order.launch());
  std::vector<unsigned> unbound = map.kernel_cpus(ours);
  if (!order.surroundings().policy().cgroups().constrain_cores()) {
    unbound.resize(machine.cpus.size());
    std::ranges::transform(machine.cpus, unbound.begin(), &Machine::Cpu::number);
    std::ranges::sort(unbound);
  }
  ALLOT_ASSIGN(auto masks, plan_cpus(wishes.cpus, map, ours));
  std::vector<Binding> bindings;
  for (auto& [cpus, sockets] : masks) bindings.push_back({.cpus = std::move(cpus), .sockets = sockets});
  if (wishes.reports_cpus) report_cpus(wishes.cpus.binding, order.launch(), unbound, bindings);
  for (std::size_t task = 0; task < bindings.size() && wishes.reports_memory; ++task) {
    Binding& binding = bindings[task];
    ALLOT_ASSIGN(binding.memory_nodes,
                 plan_memory(wishes.memory, task, machine, binding.cpus.empty() ? unbound : binding.cpus));
    binding.only_prefers_memory = wishes.memory.only_prefers;
    if (binding.only_prefers_memory && !binding.memory_nodes.empty()) binding.memory_nodes.resize(1);
    report_memory(wishes.memory, order.launch(), machine, task, binding);
  }
  return bindings;
}

constexpr std::size_t kWordBits = sizeof(unsigned long) * CHAR_BIT;

std::vector<unsigned long> kernel_mask(std::span<const unsigned> ids) {
  std::vector<unsigned long> words(std::ranges::max(ids) / kWordBits + 1);
  for (const unsigned id : ids) words[id / kWordBits] |= 1UL << id % kWordBits;
  return words;
}

}  // namespace
}  // namespace allot::step::affinity

namespace allot::step {

Result<std::vector<Binding>> plan_bindings(const pb::StepOrder& order) {
  ALLOT_ASSIGN(const auto wishes, affinity::read_wishes(order));
  // Any machine will do for tasks that are left unbound.
  if (!wishes.needs_machine())
    return affinity::grant_wishes(wishes, order, {.cpus = {{}}, .memory_nodes = {0}});
  ALLOT_ASSIGN(const affinity::Machine* const machine, affinity::this_machine());
  return affinity::grant_wishes(wishes, order, *machine);
}

Result<std::vector<Binding>> plan_bindings(const pb::StepOrder& order, const affinity::Machine& machine) {
  ALLOT_ASSIGN(const auto wishes, affinity::read_wishes(order));
  return affinity::grant_wishes(wishes, order, machine);
}

Result<> apply_binding(const Binding& binding) {
  if (!binding.cpus.empty()) {
    const auto mask = affinity::kernel_mask(binding.cpus);
    if (syscall(SYS_sched_setaffinity, 0, mask.size() * sizeof mask[0], mask.data()) != 0) {
      return fail_errno("cannot bind to the CPUs " + affinity::format_mask(binding.cpus, 0));
    }
  }
  if (binding.memory_nodes.empty()) return {};
  const auto mask = affinity::kernel_mask(binding.memory_nodes);
  // The kernel reads one bit fewer than it is told. Without NUMA it lacks the call, and has only the one
  // node.
  if (syscall(SYS_set_mempolicy, binding.only_prefers_memory ? MPOL_PREFERRED : MPOL_BIND, mask.data(),
              mask.size() * affinity::kWordBits + 1) != 0 &&
      errno != ENOSYS) {
    return fail_errno("cannot bind to the NUMA nodes " + affinity::format_mask(binding.memory_nodes, 0));
  }
  return {};
}

}  // namespace allot::step
