#include "core/holding.h"

#include "core/components.h"
#include "core/parties.h"
#include "core/steps.h"

namespace allot::core {
namespace {

void work_out_retained(Job& job) {
  const pb::Allocation& all = job.record().allocation();
  pb::Allocation& retained = work_of(job).retained = all;
  retained.clear_shares();
  for (int share = 0; share < all.shares_size(); ++share) {
    if (!std::ranges::binary_search(job.record().released_shares(), share))
      *retained.add_shares() = all.shares(share);
  }
}

sched::Holding holding_of(const State& state, const Job& job) {
  const pb::JobRecord& record = job.record();
  const bool is_suspended = record.state() == pb::SUSPENDED;
  const pb::Preemption& preemption = record.preemption();
  const Time counted_to = is_suspended ? from_ms(record.suspend_changed_ms()) : state.now;
  Time until =
      is_suspended && !preemption.is_paused() ? kNever : model::end_time(record, counted_to).value_or(kNever);
  if (preemption.has_grace_until_ms()) until = std::min(until, from_ms(preemption.grace_until_ms()));
  if (record.has_reservation_cutoff_ms()) until = std::min(until, from_ms(record.reservation_cutoff_ms()));
  return {.allotment = &job,
          .partition = record.partition(),
          .reservation = record.has_reservation_cutoff_ms() ? std::string_view() : record.reservation(),
          .since = from_ms(record.start_ms() + record.suspended_total_ms()),
          .until = until,
          .paused_at = counted_to,
          .cpus_lent = is_suspended || record.cpus_lent(),
          .is_paused = is_suspended && preemption.is_paused(),
          .is_leaving = record.completing() || preemption.has_grace_until_ms(),
          .outlasts_reservation = job.request().reservation().empty()};
}

void add_standing(const State& state, const Job& job, sched::Holding& holding) {
  const model::PreemptPolicy& policy = state.settings().preemption;
  if (!policy.by_partition && !policy.by_qos) return;
  holding.qos = party_of(state, job.submission->record()).qos;
  holding.priority = job.request().priority() > 0 ? job.request().priority() : job.record().priority();
  if (!job.record().has_het_id()) return;
  for (const Job* component : components_of(state, job)) {
    if (component != &job) holding.companions.push_back(component->key());
  }
}

}  // namespace

void track_holding(State& state, Job& job) {
  if (!job.record().released_shares().empty()) work_out_retained(job);
  sched::Holding holding = holding_of(state, job);
  add_standing(state, job, holding);
  state.scheduler->hold(job.key(), std::move(holding));
  for (const pb::NodeShare& share : job.allocation().shares()) {
    Node& node = state.node_named(share.node());
    node.jobs.insert(job.key());
    count_in_census(state, node, job, /*is_entering=*/true);
  }
}

void untrack_holding(State& state, Job& job) {
  state.scheduler->release(job.key());
  for (const pb::NodeShare& share : job.allocation().shares()) {
    Node& node = state.node_named(share.node());
    node.jobs.erase(job.key());
    count_in_census(state, node, job, /*is_entering=*/false);
    node.last_busy = state.now;
    if (node.record.is_draining() && node.jobs.empty()) state.save(node);
  }
}

std::chrono::seconds exemption_of(const State& state, const Job& job) {
  sched::Holding holding{.partition = job.record().partition()};
  add_standing(state, job, holding);
  return state.scheduler->preemption().terms_for(holding).exemption;
}

}  // namespace allot::core
