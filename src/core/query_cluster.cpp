// Describes partitions, licences and settings.

#include <algorithm>

#include "core/capacity.h"
#include "core/licenses.h"
#include "core/operations.h"
#include "core/privacy.h"
#include "core/query_reservations.h"
#include "core/vetting.h"

namespace allot::core {
namespace {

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

pb::ClusterView query_cluster(const State& state, const Actor& actor, const pb::ClusterQuery& query) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  pb::ClusterView view;
  view.set_partitions_are_private(!may_see_partitions(state, actor));
  for (const pb::Partition& spec : state.partitions) {
    if (view.partitions_are_private()) break;
    const sched::Partition& partition = *state.scheduler->find_partition(spec.name());
    pb::ClusterView::PartitionView& entry = *view.add_partitions();
    *entry.mutable_partition() = spec;
    if (!query.without_capacity()) add_capacity(state, partition, entry);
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
