// Describes nodes, partitions, licences and settings.

#include <algorithm>

#include "base/hostlist.h"
#include "core/capacity.h"
#include "core/licenses.h"
#include "core/operations.h"
#include "core/privacy.h"
#include "core/query_reservations.h"
#include "core/vetting.h"

namespace allot::core {
namespace {

constexpr int kNodesOnAPage = 2000;

pb::NodeView view_of(const State& state, sched::NodeIndex index) {
  const Node& node = *state.configured_nodes[index];
  const sched::NodeUsage& used = state.scheduler->usage().nodes[index];
  pb::NodeView view;
  *view.mutable_spec() = state.scheduler->inventory().nodes()[index];
  *view.mutable_record() = node.record;
  view.mutable_record()->clear_boot_id();
  if (node.hardware) *view.mutable_hardware() = *node.hardware;
  if (node.is_connected) *view.mutable_load() = node.load;
  view.set_responding(node.is_connected);
  view.set_completing(!node.strays.empty() || std::ranges::any_of(node.jobs, [&](JobKey key) {
    return state.find_job(key)->record().completing();
  }));
  view.set_allocated_cpus(static_cast<std::uint32_t>(
      std::min<std::int64_t>(used.amounts.cpus + used.amounts.shared_cpus, view.spec().cpus())));
  view.set_allocated_memory_mib(used.amounts.memory_mib);
  for (std::size_t kind = 0; kind < used.devices.size(); ++kind) {
    pb::NodeView::GresUse& use = *view.add_gres_used();
    use.set_count(used.amounts.gres_of(kind));
    use.mutable_indexes()->Add(used.devices[kind].begin(), used.devices[kind].end());
    std::ranges::sort(*use.mutable_indexes());
  }
  for (const pb::Partition& partition : state.partitions) {
    if (state.scheduler->find_partition(partition.name())->nodes[index])
      view.add_partitions(partition.name());
  }
  add_billing(state, index, view);
  if (node.jobs.empty() && !state.scheduler->timeline().node(index).edges().empty()) view.set_planned(true);
  if (node.last_busy != Time{}) view.set_last_busy_ms(to_ms(node.last_busy));
  return view;
}

void describe_policy(const model::Settings& settings, pb::ClusterView& view) {
  view.set_preempt_mode(settings.preemption.mode);
  view.set_gang(settings.preemption.gang);
  view.set_preempts_within(settings.preemption.within);
  view.set_preempts_by_priority(settings.preemption.by_priority);
  if (!settings.priority.multifactor) return;
  pb::PriorityFactors& weights = *view.mutable_priority_weights();
  weights.set_age(settings.priority.age_weight);
  weights.set_size(settings.priority.size_weight);
  weights.set_partition(settings.priority.partition_weight);
  weights.set_fair_share(settings.priority.fair_share_weight);
  weights.set_association(settings.priority.association_weight);
  weights.set_qos(settings.priority.qos_weight);
  for (const auto& [name, weight] : settings.priority.tres_weights) {
    pb::PriorityFactors::TresPart& part = *weights.add_tres();
    part.set_name(name);
    part.set_points(weight);
  }
}

}  // namespace

Result<pb::NodePage> query_nodes(State& state, const Actor& actor, const pb::NodeQuery& query) {
  if (!may_see_nodes(state, actor, query.nodes()))
    return fail(Fault::access_denied, "PrivateData keeps nodes to operators");
  const bool with_partitions = may_see_partitions(state, actor);
  const sched::Inventory& inventory = state.scheduler->inventory();
  sched::NodeSet wanted = query.has_nodes() ? inventory.no_nodes() : ~inventory.no_nodes();
  ALLOT_ASSIGN(const std::vector<std::string> names, expand_hostlist(query.nodes()));
  for (const std::string& name : names) {
    if (const auto index = inventory.find_node(name)) wanted.set(*index);
  }
  pb::NodePage page;
  auto index = query.cursor() == 0 ? wanted.find_first() : wanted.find_next(query.cursor() - 1);
  for (; index != sched::NodeSet::npos && page.nodes_size() < kNodesOnAPage;
       index = wanted.find_next(index)) {
    *page.add_nodes() = view_of(state, index);
    mark_if_reserved(state, actor, index, *page.mutable_nodes()->rbegin());
    if (!with_partitions) page.mutable_nodes()->rbegin()->clear_partitions();
  }
  if (index != sched::NodeSet::npos) page.set_cursor(index);
  return page;
}

pb::ClusterView query_cluster(const State& state, const Actor& actor, const pb::ClusterQuery& query) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  pb::ClusterView view;
  view.set_partitions_are_private(!may_see_partitions(state, actor));
  for (const pb::Partition& spec : state.partitions) {
    if (view.partitions_are_private()) break;
    const sched::Partition& partition = *state.scheduler->find_partition(spec.name());
    pb::ClusterView::PartitionView& entry = *view.add_partitions();
    *entry.mutable_partition() = spec;
    add_capacity(state, partition, entry);
    entry.set_closed_to_caller(is_closed_to(spec, actor));
  }
  for (std::size_t index = 0; index < inventory.licenses().size(); ++index) {
    pb::ClusterView::License& license = *view.add_licenses();
    license.set_name(inventory.licenses()[index].name);
    license.set_total(inventory.licenses()[index].count);
    license.set_used(state.scheduler->usage().licenses[index]);
    license.set_reserved(reserved_licenses(state, index));
    if (inventory.licenses()[index].is_remote)
      *license.mutable_remote() = describe_remote(state, inventory.licenses()[index]);
  }
  if (query.with_reservations()) add_reservations(state, actor, view);
  const model::Config& config = state.site.config;
  if (query.with_settings()) view.mutable_settings()->Add(config.shown.begin(), config.shown.end());
  if (query.with_topology() && may_see_nodes(state, actor, "")) *view.mutable_topology() = config.topology;
  view.mutable_tracked_tres()->Add(config.settings.tracked_tres.begin(), config.settings.tracked_tres.end());
  view.set_controller_host(config.settings.controller_host);
  describe_policy(config.settings, view);
  view.set_caller_is_privileged(actor.is_privileged());
  return view;
}

}  // namespace allot::core
