#include "sched/priority.h"

#include <algorithm>

#include "base/text.h"

namespace allot::sched {
namespace {

std::uint64_t tres_of_node(const pb::NodeSpec& node, std::string_view tres) {
  if (tres == "cpu" || tres == "billing") return node.cpus();
  if (tres == "mem") return node.memory_mib();
  if (tres == "node") return 1;
  std::uint64_t count = 0;
  for (const pb::GresSpec& gres : node.gres()) {
    const std::string name = "gres/" + gres.name();
    if (equals_any_case(tres, name) || equals_any_case(tres, name + ":" + gres.type())) count += gres.count();
  }
  return count;
}

// A licence belongs to no node, so every partition has all of it.
std::uint64_t tres_of_partition(const Partition& partition, const Inventory& inventory,
                                std::string_view tres) {
  for (const model::License& license : inventory.licenses()) {
    if (equals_any_case(tres, "license/" + license.name)) return license.count;
  }
  std::uint64_t count = 0;
  const NodeSet& nodes = partition.nodes;
  for (NodeIndex node = nodes.find_first(); node != NodeSet::npos; node = nodes.find_next(node))
    count += tres_of_node(inventory.nodes()[node], tres);
  return count;
}

std::uint64_t tres_of_request(const pb::Sizing& sizing, std::string_view tres) {
  const auto found = std::ranges::find_if(
      sizing.tres(), [&](const pb::Tres& asked) { return equals_any_case(asked.name(), tres); });
  return found == sizing.tres().end() ? 0 : found->count();
}

}  // namespace

Priorities::Priorities(const model::PriorityPolicy& policy, const Inventory& inventory,
                       std::span<const Partition> partitions)
    : policy_(policy) {
  double cpus = 0;
  for (const pb::NodeSpec& node : inventory.nodes()) cpus += node.cpus();
  cpus_ = std::max(cpus_, cpus);
  nodes_ = std::max(nodes_, static_cast<double>(inventory.nodes().size()));
  for (const Partition& partition : partitions) {
    top_job_factor_ = std::max<double>(top_job_factor_, partition.spec.priority_job_factor());
    std::vector<std::uint64_t>& totals = tres_totals_[partition.spec.name()];
    for (const model::TresWeight& tres : policy.tres_weights)
      totals.push_back(tres_of_partition(partition, inventory, tres.name));
  }
}

pb::PriorityFactors Priorities::of_shape(const pb::Sizing& sizing, std::uint32_t time_limit_minutes,
                                         const Partition& partition) const {
  pb::PriorityFactors factors;
  factors.set_partition_name(partition.spec.name());
  factors.set_size(policy_.size_weight * size_factor(sizing, time_limit_minutes));
  const double job_factor = partition.spec.priority_job_factor();
  factors.set_partition(policy_.partition_weight * job_factor /
                        (policy_.normalize_partition ? top_job_factor_ : 1));

  const auto totals = tres_totals_.find(partition.spec.name());
  ALLOT_ASSERT(totals != tres_totals_.end());
  for (std::size_t i = 0; i < policy_.tres_weights.size(); ++i) {
    const auto& [name, weight] = policy_.tres_weights[i];
    const std::uint64_t asked = tres_of_request(sizing, name);
    const std::uint64_t whole = policy_.normalize_tres ? totals->second[i] : 1;
    if (asked == 0 || whole == 0 || weight == 0) continue;
    pb::PriorityFactors::TresPart& part = *factors.add_tres();
    part.set_name(name);
    part.set_points(weight * static_cast<double>(asked) / static_cast<double>(whole));
  }
  return factors;
}

// A job's size is the mean of its shares of the cluster's nodes and CPUs. Relative to time, it is the
// larger of the two, for each minute of the limit.
double Priorities::size_factor(const pb::Sizing& sizing, std::uint32_t time_limit_minutes) const {
  const double of_nodes = sizing.nodes() / nodes_;
  const double of_cpus = sizing.cpus() / cpus_;
  const double size = policy_.small_relative_to_time
                          ? std::max(of_nodes, of_cpus) / std::max(time_limit_minutes, 1U)
                          : (of_nodes + of_cpus) / 2;
  return std::clamp(policy_.favor_small ? 1 - size : size, 0.0, 1.0);
}

double Priorities::age_points(std::chrono::milliseconds waited) const {
  if (waited >= policy_.max_age) return policy_.age_weight;
  if (waited.count() <= 0) return 0;
  return policy_.age_weight * (std::chrono::duration<double>(waited) / policy_.max_age);
}

double points_of(const pb::PriorityFactors& factors) {
  double points = factors.age() + factors.size() + factors.partition() + factors.fair_share() +
                  factors.association() + factors.qos() + factors.site();
  for (const auto& part : factors.tres()) points += part.points();
  return points - factors.nice();
}

std::uint32_t priority_from(double points) {
  constexpr double kRoundingError = 1e-6;  // So that a third and two thirds make a whole.
  return static_cast<std::uint32_t>(std::clamp<double>(points + kRoundingError, 1, UINT32_MAX));
}

}  // namespace allot::sched
