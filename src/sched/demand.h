#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "sched/constraint.h"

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
  Mebibytes most_on_a_node;  // MaxMemPerNode, if not 0.
};

// How a job's nodes must lie.
enum class Arrangement { any, contiguous, tree, blocks };

// The parts of a request that rule a node out whatever its size.
enum class Filter { node_list, exclusion, features, disk, layout };

// A request in one partition, with names looked up and every default applied.
struct Demand {
  std::string partition;
  NodeSet candidates;     // The partition's nodes that pass every filter, whatever their size.
  std::string narrowing;  // Those filters, for a message: ` with the features "a&b"`.
  std::vector<std::pair<Filter, NodeSet>> ruled_out;  // The partition's other nodes, each once.
  NodeSet required;
  std::uint32_t required_count = 0;
  std::vector<NodeSet> alternatives;  // These two are as in Constraint.
  std::vector<Quota> quotas;

  std::uint32_t min_nodes = 1;
  std::uint32_t max_nodes = kAnyNumber;
  std::uint32_t fewest_nodes = 1;          // No fewer hold it, even when all are idle. Set by admission.
  std::vector<std::uint32_t> node_counts;  // If not empty, only these will do. Ascending.
  bool as_many_nodes_as_free = false;
  bool least_loaded_first = false;
  Arrangement arrangement = Arrangement::any;
  std::uint32_t switches = 0;  // The most leaf switches to span, if not 0.
  std::uint32_t segment_nodes = 0;

  std::uint32_t tasks = 0;           // 0: as many as the nodes call for.
  std::uint32_t tasks_per_node = 0;  // With `tasks` the most on a node; without, the number on each.
  std::uint32_t tasks_per_socket = 0;
  std::uint32_t tasks_per_core = 0;
  std::uint32_t tasks_per_gpu = 0;  // Only with `job_gpus`, whose parts the tasks then follow.
  bool even_tasks = false;          // Otherwise they fill the nodes in order.

  std::uint32_t cpus_per_task = 1;
  std::uint32_t min_cpus_per_node = 1;
  std::uint32_t max_cpus_per_node = kAnyNumber;  // These two are for all of the partition's jobs together.
  std::uint32_t max_cpus_per_socket = kAnyNumber;
  std::uint32_t cpus_per_gpu = 0;
  std::uint32_t threads_per_core = 0;
  bool overcommit = false;
  bool fill_sockets = false;  // Otherwise its cores are taken from the sockets in turn.
  model::CpuUnit cpu_unit = model::CpuUnit::core;
  std::uint32_t jobs_per_cpu = 1;  // Above 1, it shares its CPUs with jobs that also share.

  MemoryNeed memory;
  bool share_memory = false;          // Memory is not a consumable resource.
  std::vector<GresNeed> gres;         // Typed needs first, so that untyped ones take what is left.
  std::uint64_t job_gpus = 0;         // The count of the one need that is per job, if any.
  std::uint32_t gpus_per_socket = 0;  // On each of `gpu_sockets`. `gres` has their product.
  std::uint32_t gpu_sockets = 0;
  pb::Resources::GresBinding binding = pb::Resources::PREFER_BINDING;
  std::vector<std::vector<LicenseNeed>> license_choices;  // Any one will do; the earlier, the better.

  bool whole_nodes() const { return cpu_unit == model::CpuUnit::node; }
  std::uint32_t least_tasks_on_a_node() const {
    return std::max(tasks == 0 ? tasks_per_node : tasks_per_gpu, 1U);
  }
};

// Fails if the request contradicts itself or names what the cluster does not have.
Result<Demand> resolve_demand(const pb::Resources& resources, const Partition& partition,
                              const Inventory& inventory, const model::Settings& settings);

// Fails if the cluster has too few of one, even when none is in use.
Result<> check_license_totals(std::span<const LicenseNeed> needs, const Inventory& inventory);

// The partition's memory policy, with the cluster's standing in where it is silent.
pb::MemoryPolicy memory_policy(const pb::Partition& partition, const model::Settings& settings);

// The least that the demand comes to.
pb::Sizing size_up(const Demand& demand, const Partition& partition, const Inventory& inventory);

template <typename T>
constexpr T divide_up(T amount, T unit) {
  return (amount + unit - 1) / unit;
}

}  // namespace allot::sched
