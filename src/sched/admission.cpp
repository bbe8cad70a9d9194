#include "sched/admission.h"

#include <algorithm>
#include <map>

#include "model/job_facts.h"
#include "model/make_reason.h"
#include "sched/misfit.h"

namespace allot::sched {
namespace {

using model::make_reason;

Obstacle over_limit(Fault fault, pb::Reason reason) {
  Error refusal = fail_because(fault, model::reason_detail(reason)).value();
  return {Obstacle::Kind::limit, std::move(reason), std::move(refusal)};
}

Obstacle over_node_limit(const Partition& partition, std::uint64_t wanted, std::uint64_t bound) {
  return over_limit(Fault::invalid_node_count,
                    make_reason(pb::Reason::PARTITION_NODE_LIMIT, partition.spec.name(), wanted, bound));
}

// Differs between buckets that serve different counts or choices of the constraint.
std::uint64_t feature_class(const Demand& demand, const Bucket& bucket) {
  const auto serves = [&](const NodeSet& nodes) { return nodes[bucket.example]; };
  std::uint64_t number = std::ranges::find_if(demand.alternatives, serves) - demand.alternatives.begin();
  for (const Quota& quota : demand.quotas) number = 2 * number + (serves(quota.nodes) ? 1 : 0);
  return number;
}

// The offers of idle candidates. Of those that serve the job alike it takes `helpings` times as many as could
// hold the job alone, so that the cost follows the job's size and not the cluster's.
struct IdleSample {
  IdleSample(const Demand& demand, const Inventory& inventory, std::uint64_t helpings);

  std::vector<Offer> offers;
  bool is_whole = true;
};

IdleSample::IdleSample(const Demand& demand, const Inventory& inventory, std::uint64_t helpings) {
  const Amounts idle;
  for (auto node = demand.required.find_first(); node != NodeSet::npos;
       node = demand.required.find_next(node)) {
    const NodeFit fit(demand, inventory, node, idle);
    if (const auto most = fit.most(); most && demand.candidates[node])
      offers.push_back({node, *most, fit.free_cpus()});
  }
  std::map<std::pair<Load, std::uint64_t>, std::uint64_t> counts;
  for (const Bucket& bucket : inventory.buckets()) {
    const NodeFit fit(demand, bucket, bucket.memory, idle);
    const auto ideal = fit.most();
    if (!ideal) continue;
    const std::uint64_t for_gpus = demand.job_gpus == 0 ? 0 : divide_up(demand.job_gpus, ideal->job_gpus);
    const std::uint64_t for_tasks = divide_up(demand.tasks, ideal->tasks);
    const std::uint64_t enough = helpings * std::max({std::uint64_t{demand.min_nodes}, for_tasks, for_gpus});
    std::uint64_t& count = counts[{*ideal, feature_class(demand, bucket)}];
    for (const NodeIndex node : bucket.members) {
      if (count >= enough) {
        is_whole = false;
        break;
      }
      if (!demand.candidates[node] || demand.required[node]) continue;
      const auto most =
          inventory.memory(node) == bucket.memory ? ideal : NodeFit(demand, inventory, node, idle).most();
      if (most) offers.push_back({node, *most, fit.free_cpus()});
      if (most == ideal) ++count;
    }
  }
}

// The fewest offers that add up to the tasks, and to the GPUs.
std::uint32_t fewest_offers(const Demand& demand, std::vector<Offer> offers) {
  std::uint32_t fewest = demand.min_nodes;
  const auto add_up_to = [&](std::uint64_t needed, const auto& size) {
    if (needed == 0) return;
    std::ranges::sort(offers, std::greater{}, size);
    std::uint32_t count = 0;
    for (std::uint64_t sum = 0; sum < needed && count < offers.size();) sum += size(offers[count++]);
    fewest = std::max(fewest, count);
  };
  add_up_to(demand.tasks, [](const Offer& offer) { return offer.most.tasks; });
  add_up_to(demand.job_gpus, [](const Offer& offer) { return offer.most.job_gpus; });
  return fewest;
}

struct IdleFit {
  std::vector<Part> parts;
  std::uint32_t fewest_nodes = 1;
};

// Whether there is room enough, were it all the same which nodes have it. One helping settles that.
bool has_room_when_idle(Demand demand, const Inventory& inventory) {
  demand.arrangement = Arrangement::any;
  demand.alternatives.clear();
  demand.quotas.clear();
  demand.node_counts.clear();
  return choose(demand, inventory, IdleSample(demand, inventory, 1).offers).has_value();
}

// More offers never hurt, so a fit to a sample is a fit. Where it matters which nodes they are, the sample
// grows.
std::optional<IdleFit> fit_when_idle(const Demand& demand, const Inventory& inventory) {
  constexpr std::uint64_t kGrowth = 8;
  for (std::uint64_t helpings = 1;; helpings *= kGrowth) {
    IdleSample sample(demand, inventory, helpings);
    if (auto parts = choose(demand, inventory, sample.offers))
      return IdleFit{std::move(*parts), fewest_offers(demand, std::move(sample.offers))};
    if (sample.is_whole || !weighs_all_offers(demand)) return std::nullopt;
    if (helpings == 1 && !has_room_when_idle(demand, inventory)) return std::nullopt;
  }
}

// Without the wishes that only make a job larger or choosier than it has to be.
Demand at_its_least(Demand demand) {
  demand.as_many_nodes_as_free = demand.least_loaded_first = false;
  demand.switches = 0;  // The job gives up on that in the end.
  if (demand.max_nodes == 1) demand.arrangement = Arrangement::any;
  return demand;
}

Obstacle over_partition_config(Fault fault, const std::string& detail) {
  return over_limit(fault, make_reason(pb::Reason::PARTITION_CONFIG, detail));
}

// Lifts the partition's limits one by one. A job that only they keep out may wait for them to change, and one
// that is merely larger than its partition may wait for the partition to grow.
Obstacle judge_misfit(Demand demand, std::uint32_t own_max_nodes, const Partition& partition,
                      const Inventory& inventory) {
  const pb::Partition& spec = partition.spec;
  demand.max_nodes = own_max_nodes;
  if (const auto fit = own_max_nodes > spec.max_nodes() ? fit_when_idle(demand, inventory) : std::nullopt)
    return over_node_limit(partition, std::max(fit->fewest_nodes, spec.max_nodes() + 1), spec.max_nodes());
  if (demand.max_cpus_per_node != kAnyNumber) {
    demand.max_cpus_per_node = demand.max_cpus_per_socket = kAnyNumber;
    if (fit_when_idle(demand, inventory)) {
      const auto limit = [](std::uint32_t cpus) { return cpus == 0 ? "UNLIMITED" : std::to_string(cpus); };
      return over_partition_config(
          Fault::node_config_unavailable,
          fmt::format("it needs more CPUs on a node than partition {} allows, with MaxCPUsPerNode={} and "
                      "MaxCPUsPerSocket={}",
                      spec.name(), limit(spec.max_cpus_per_node()), limit(spec.max_cpus_per_socket())));
    }
  }
  const std::size_t nodes = partition.nodes.count();
  const IdleSample sample(demand, inventory, has_room_when_idle(demand, inventory) ? nodes : 1);
  if (demand.min_nodes > nodes && (!sample.offers.empty() || nodes == 0))
    return over_node_limit(partition, demand.min_nodes, nodes);
  const std::uint64_t cpus = std::uint64_t{demand.tasks} * demand.cpus_per_task;
  if (cpus > partition.cpus && demand.max_nodes > nodes && !sample.offers.empty()) {
    return over_partition_config(
        Fault::invalid_task_count,
        fmt::format("it asks for {} CPUs, and partition {} has {}", cpus, spec.name(), partition.cpus));
  }
  return impossible_because(explain_misfit(demand, partition, inventory, sample.offers));
}

}  // namespace

std::optional<Obstacle> admit_size(Demand& demand, const Partition& partition, const Inventory& inventory,
                                   const model::Settings& settings) {
  const pb::Partition& spec = partition.spec;
  const std::uint32_t own_max_nodes =
      std::exchange(demand.max_nodes, std::min(demand.max_nodes, spec.max_nodes()));
  Demand smallest = at_its_least(demand);
  const auto ideal = fit_when_idle(smallest, inventory);
  if (!ideal) return judge_misfit(std::move(smallest), own_max_nodes, partition, inventory);
  demand.fewest_nodes = ideal->fewest_nodes;
  if (demand.max_nodes < spec.min_nodes())
    return over_node_limit(partition, demand.max_nodes, spec.min_nodes());

  const std::uint64_t most_memory = memory_policy(spec, settings).max_per_node_mib();
  const Amounts idle;
  for (const Part& part : ideal->parts) {
    const Mebibytes memory = NodeFit(demand, inventory, part.node, idle).memory(part.load);
    if (most_memory == 0 || memory.count <= most_memory) continue;
    return over_partition_config(
        Fault::invalid_memory,
        fmt::format("it asks for {}M on a node, and MaxMemPerNode is {}M", memory.count, most_memory));
  }
  return std::nullopt;
}

bool fits_idle_nodes(const Demand& demand, const Inventory& inventory, const NodeSet& nodes) {
  Demand smallest = at_its_least(demand);
  smallest.candidates &= nodes;
  return fit_when_idle(smallest, inventory).has_value();
}

Obstacle impossible_because(const Error& error) {
  return {Obstacle::Kind::impossible, make_reason(pb::Reason::BAD_CONSTRAINTS, error.message), error};
}

std::optional<Obstacle> admit_time(std::uint32_t minutes, std::uint32_t most, const Partition& partition) {
  const pb::Partition& spec = partition.spec;
  if (minutes > most) {
    return over_limit(Fault::invalid_time_limit,
                      make_reason(pb::Reason::PARTITION_TIME_LIMIT, spec.name(), minutes, most));
  }
  if (spec.state() == pb::Partition::UP || spec.state() == pb::Partition::DRAIN) return std::nullopt;
  const auto code =
      spec.state() == pb::Partition::DOWN ? pb::Reason::PARTITION_DOWN : pb::Reason::PARTITION_INACTIVE;
  return Obstacle{Obstacle::Kind::closed, make_reason(code, spec.name()),
                  fail(Fault::partition_unavailable).value()};
}

}  // namespace allot::sched
