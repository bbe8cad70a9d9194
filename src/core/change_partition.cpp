// Creates, updates or deletes a partition. The change is stored, and stands until slurm.conf is read anew.

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "config/partition_edit.h"
#include "core/chronicle.h"
#include "core/layout.h"
#include "core/operations.h"

namespace allot::core {
namespace {

Result<> check_unused(const State& state, const std::string& name) {
  for (const auto& [key, job] : state.jobs) {
    state.tidy();
    if (job->entries.phase == Phase::ended) continue;
    if (std::ranges::count(split_list(model::partition_of(job->record(), job->submission->record())), name) >
        0) {
      return fail(Fault::partition_in_use, "job {} is in it", model::job_label(job->record()));
    }
  }
  for (const auto& [holder, reservation] : state.reservations) {
    if (reservation.record.partition() == name)
      return fail(Fault::partition_in_use, "reservation {} is in it", holder);
  }
  return {};
}

Result<> check_new_name(const std::string& name) {
  if (name.empty() || name.size() > limits::kTextBytes || equals_any_case(name, "DEFAULT") ||
      name.find_first_of(",: \t\n") != std::string::npos) {
    return fail(Fault::invalid_partition, "\"{:.60}\" cannot be a partition's name", name);
  }
  return {};
}

Result<> apply_settings(const State& state, const pb::PartitionChange& change, pb::Partition& partition) {
  const pb::Partition before = partition;
  for (const pb::Setting& setting : change.settings())
    ALLOT_TRY(config::edit_partition(partition, setting, state.site.config.nodes));
  if (state.settings().preemption.gang && partition.jobs_per_cpu() > before.jobs_per_cpu())
    return fail(Fault::not_supported, "OverSubscribe with PreemptMode=GANG: jobs do not take turns on a CPU");
  const std::string& qos = partition.qos();
  if (!qos.empty() && qos != before.qos() && state.registry.qos().named({qos}) == nullptr)
    return fail(Fault::invalid_qos, "there is no QOS \"{:.60}\"", qos);
  return {};
}

}  // namespace

Result<> change_partition(State& state, const Actor& actor, const pb::PartitionChange& change) {
  ALLOT_TRY(actor.require_to_update(Operation::manage_partitions));
  std::vector<pb::Partition> partitions = state.partitions;
  auto partition = std::ranges::find(partitions, change.name(), &pb::Partition::name);
  if (change.verb() == pb::PartitionChange::CREATE) {
    if (partition != partitions.end())
      return fail(Fault::invalid_partition, "partition {} exists already", change.name());
    ALLOT_TRY(check_new_name(change.name()));
    partition = partitions.emplace(partition);
    partition->set_name(change.name());
  } else if (partition == partitions.end()) {
    return fail(Fault::invalid_partition, "there is no partition \"{:.60}\"", change.name());
  }

  if (change.verb() == pb::PartitionChange::DELETE) {
    ALLOT_TRY(check_unused(state, change.name()));
    partitions.erase(partition);
  } else {
    ALLOT_TRY(apply_settings(state, change, *partition));
    for (pb::Partition& other : partitions) {
      if (partition->is_default() && &other != &*partition) other.clear_is_default();
    }
  }
  state.partitions = std::move(partitions);
  save_partitions(state);
  lay_out(state);
  chronicle_inventory(state);
  return {};
}

}  // namespace allot::core
