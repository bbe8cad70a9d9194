#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "sched/inventory.h"

namespace allot::sched {

inline constexpr std::uint32_t kAnyNumber = UINT32_MAX;

// A partition, with its nodes looked up.
struct Partition {
  pb::Partition spec;
  NodeSet nodes;
  std::uint32_t cpus = 0;
  std::uint32_t most_cpus_on_a_node = 1;
};

struct GresNeed {
  enum class Per { node, task, job };

  std::string name;
  std::string type;  // Empty takes any.
  std::uint64_t count = 1;
  Per per = Per::node;
};

struct LicenseNeed {
  std::size_t license = 0;
  std::uint64_t count = 1;
};

struct MemoryNeed {
  enum class Per { node, cpu, gpu, whole_node };

  Per per = Per::node;
  Mebibytes amount;
};

// A request in one partition, with names looked up and every default applied.
struct Demand {
  std::string partition;
  NodeSet candidates;  // The partition's nodes that pass every filter, whatever their size.
  NodeSet required;

  std::uint32_t min_nodes = 1;
  std::uint32_t max_nodes = kAnyNumber;
  std::uint32_t fewest_nodes = 1;  // That hold it when all are idle. Set by admission.
  bool as_many_nodes_as_free = false;
  std::uint32_t tasks = 0;           // 0: as many as the nodes call for.
  std::uint32_t tasks_per_node = 0;  // With `tasks` the most on a node; without, the number on each.

  std::uint32_t cpus_per_task = 1;
  std::uint32_t min_cpus_per_node = 1;
  std::uint32_t max_cpus_per_node = kAnyNumber;  // For all of the partition's jobs together.
  std::uint32_t cpus_per_gpu = 0;
  std::uint32_t threads_per_core = 0;
  std::uint32_t tasks_per_core = 0;
  bool overcommit = false;
  model::CpuUnit cpu_unit = model::CpuUnit::core;
  std::uint32_t jobs_per_cpu = 1;  // Above 1, it shares its CPUs with jobs that also share.

  MemoryNeed memory;
  bool share_memory = false;   // Memory is not a consumable resource.
  std::vector<GresNeed> gres;  // Typed needs first, so that untyped ones take what is left.
  std::uint64_t job_gpus = 0;  // The count of the one need that is per job, if any.
  std::vector<std::vector<LicenseNeed>> license_choices;  // Any one will do; the earlier, the better.
  bool least_loaded_first = false;

  bool whole_nodes() const { return cpu_unit == model::CpuUnit::node; }
  std::uint32_t least_tasks_on_a_node() const { return tasks == 0 ? std::max(tasks_per_node, 1U) : 1; }
};

// Fails if the request contradicts itself or names what the cluster does not have.
Result<Demand> resolve_demand(const pb::Resources& resources, const Partition& partition,
                              const Inventory& inventory, const model::Settings& settings);

// The partition's memory policy, with the cluster's standing in where it is silent.
pb::MemoryPolicy memory_policy(const pb::Partition& partition, const model::Settings& settings);

// The least that the demand comes to.
pb::Sizing size_up(const Demand& demand, const Partition& partition, const Inventory& inventory);

template <typename T>
constexpr T divide_up(T amount, T unit) {
  return (amount + unit - 1) / unit;
}

}  // namespace allot::sched
