#include "unit/core/random_site.h"

#include "config/load.h"

namespace allot::sched {

model::Config RandomSite::config(bool preempts) {
  const std::uint32_t nodes = between(2, 6);
  std::string text = fmt::format(
      "SelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\nGresTypes=gpu\nLicenses=seat:4\n"
      "SchedulerParameters=bf_max_job_test={},bf_window={}\n",
      one_in(2) ? 500 : between(1, 4), one_in(4) ? 60 : 1440);
  text += one_in(2) ? "PriorityType=priority/basic\n"
                    : "PriorityWeightAge=1000\nPriorityMaxAge=60\nPriorityWeightJobSize=1000\n";
  if (preempts) text += "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n";
  std::string size;
  for (std::uint32_t node = 1; node <= nodes; ++node) {
    if (node == 1 || one_in(2)) {
      size = fmt::format("CPUs={} RealMemory={}", 2 * between(1, 4), 1000 * between(1, 4));
      size += fmt::format(" Weight={} Features={}", between(1, 2), one_in(2) ? "red" : "blue");
      if (one_in(3)) size += fmt::format(" Gres=gpu:{}", between(1, 4));
    }
    text += fmt::format("NodeName=n{} {}\n", node, size);
  }
  text += fmt::format("PartitionName=low Nodes=n[1-{}]\n", nodes);
  text += fmt::format("PartitionName=middle Nodes=n[1-{}] PriorityTier={}\n", between(1, nodes),
                      preempts ? 2 : 1);
  text += fmt::format("PartitionName=high Nodes=n[{}-{}] PriorityTier=3\n", between(1, nodes), nodes);
  return config::load_text(text).value().config;
}

pb::JobRequest RandomSite::request(const Inventory& inventory) {
  pb::JobRequest job;
  job.set_partitions(one_in(2) ? "low" : one_in(2) ? "middle" : "high");
  job.set_time_limit_minutes(10 * between(1, 9));
  if (one_in(8)) job.set_time_min_minutes(between(1, 10));
  if (one_in(5)) job.set_nice(static_cast<std::int32_t>(between(1, 500)));
  if (one_in(6)) job.set_reservation(one_in(2) ? "a" : "b");
  pb::Resources& needs = *job.mutable_resources();
  if (one_in(2)) {
    needs.set_min_nodes(one_in(2) ? 1 : between(1, 3));
    needs.set_max_nodes(needs.min_nodes() + (one_in(5) ? 1 : 0));
  }
  if (one_in(2)) needs.set_tasks(between(std::max(needs.max_nodes(), 1U), 8));
  if (one_in(2)) needs.set_cpus_per_task(between(1, 3));
  if (one_in(3)) needs.set_memory_per_node_mib(std::uint64_t{500} * between(1, 4));
  if (one_in(8)) needs.set_exclusive(true);
  if (one_in(6)) needs.set_gres(fmt::format("gpu:{}", between(1, 2)));
  if (needs.gres().empty() && one_in(8)) needs.set_gpus(std::to_string(between(1, 3)));
  if (one_in(5)) needs.set_licenses(fmt::format("seat:{}", between(1, 3)));
  if (one_in(8)) needs.set_constraint("red");
  if (one_in(8)) needs.set_required_nodes(fmt::format("n{}", between(1, inventory.nodes().size())));
  return job;
}

std::vector<Reservation> RandomSite::reservations(const Inventory& inventory, Time now) {
  std::vector<Reservation> made{{"a", inventory.no_nodes()}, {"b", inventory.no_nodes()}};
  for (NodeIndex node = 0; node < inventory.nodes().size(); ++node) {
    if (one_in(2)) continue;
    Reservation& reservation = made[between(0, 1)];
    reservation.nodes.set(node);
    if (one_in(3)) reservation.cpus[node] = between(1, 2);
  }
  for (Reservation& reservation : made) {
    Time from = now + std::chrono::minutes{one_in(2) ? 0 : between(1, 60)};
    for (std::uint32_t count = between(1, 2); count > 0; --count) {
      reservation.occurrences.push_back({from, from + std::chrono::minutes{between(10, 90)}});
      from += std::chrono::minutes{120};
    }
  }
  return made;
}

}  // namespace allot::sched
