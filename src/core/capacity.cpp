#include "core/capacity.h"

#include <algorithm>

#include "sched/shares/billing.h"

namespace allot::core {
namespace {

void add_generic_resources(const pb::NodeSpec& node, model::TresTotals& totals, std::uint64_t times = 1) {
  for (const pb::GresSpec& gres : node.gres()) {
    totals["gres/" + gres.name()] += gres.count() * times;
    if (!gres.type().empty())
      totals[fmt::format("gres/{}:{}", gres.name(), gres.type())] += gres.count() * times;
  }
}

std::uint64_t whole_billing(const State& state, const model::TresTotals& totals, const pb::Partition& where) {
  return static_cast<std::uint64_t>(sched::billing_of(totals, where, state.settings().shares.billing));
}

}  // namespace

model::TresTotals whole_node(const State& state, sched::NodeIndex node) {
  const pb::NodeSpec& spec = state.scheduler->inventory().nodes()[node];
  model::TresTotals totals{{"cpu", spec.cpus()}, {"mem", spec.memory_mib()}, {"node", 1}};
  add_generic_resources(spec, totals);
  std::optional<std::uint64_t> dearest;
  for (const pb::Partition& partition : state.partitions) {
    if (state.scheduler->find_partition(partition.name())->nodes[node])
      dearest = std::max(dearest.value_or(0), whole_billing(state, totals, partition));
  }
  totals["billing"] = dearest.value_or(spec.cpus());
  return totals;
}

std::map<std::string, Holding> Core::holdings() const {
  const sched::Scheduler& scheduler = *state_->scheduler;
  std::map<std::string, Holding> totals{{"cpu", {}}, {"mem", {}}};
  for (const sched::Bucket& bucket : scheduler.inventory().buckets()) {
    std::uint64_t nodes = 0;
    sched::Amounts held;
    for (const sched::NodeIndex node : bucket.members) {
      if ((state_->census.nodes[node].flags & Census::future) != 0) continue;
      ++nodes;
      if (!state_->census.nodes[node].has_jobs) continue;
      const sched::Amounts& used = scheduler.usage().nodes[node].amounts;
      held.add(used);
      held.cpus += std::min<std::int64_t>(used.shared_cpus, bucket.spec.cpus() - used.cpus);
    }
    const auto count = [&](const std::string& name, std::uint64_t each, std::int64_t allocated) {
      totals[name].capacity += each * nodes;
      totals[name].allocated += static_cast<std::uint64_t>(allocated);
    };
    count("cpu", bucket.spec.cpus(), held.cpus);
    count("mem", bucket.spec.memory_mib(), held.memory_mib);
    for (std::size_t kind = 0; const pb::GresSpec& gres : bucket.spec.gres())
      count("gres/" + gres.name(), gres.count(), held.gres_of(kind++));
  }
  return totals;
}

void add_billing(const State& state, sched::NodeIndex node, pb::NodeView& view) {
  const auto has_weights = [](const pb::Partition& each) { return !each.billing_weights().empty(); };
  if (std::ranges::any_of(state.partitions, has_weights))
    view.set_billing(whole_node(state, node)["billing"]);
}

void add_capacity(const State& state, const sched::Partition& partition,
                  pb::ClusterView::PartitionView& view) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  std::vector<std::uint64_t> in_bucket(inventory.buckets().size());
  for (auto node = partition.nodes.find_first(); node != sched::NodeSet::npos;
       node = partition.nodes.find_next(node))
    ++in_bucket[inventory.bucket_of(node)];
  model::TresTotals totals;
  std::uint64_t memory_mib = 0;
  for (std::size_t bucket = 0; bucket < in_bucket.size(); ++bucket) {
    if (in_bucket[bucket] == 0) continue;
    const pb::NodeSpec& spec = inventory.buckets()[bucket].spec;
    memory_mib += spec.memory_mib() * in_bucket[bucket];
    add_generic_resources(spec, totals, in_bucket[bucket]);
  }
  view.set_total_nodes(static_cast<std::uint32_t>(partition.nodes.count()));
  view.set_total_cpus(partition.cpus);
  view.set_total_memory_mib(memory_mib);

  model::TresTotals billed = totals;
  billed.insert({{"cpu", view.total_cpus()}, {"mem", memory_mib}, {"node", view.total_nodes()}});
  totals["billing"] = whole_billing(state, billed, partition.spec);
  for (const auto& [name, count] : totals) {
    pb::Tres& tres = *view.add_other_tres();
    tres.set_name(name);
    tres.set_count(count);
  }
}

}  // namespace allot::core
