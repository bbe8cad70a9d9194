#include "core/limits.h"

#include <algorithm>

#include "base/text.h"
#include "core/accrual.h"
#include "core/budgets.h"
#include "core/parties.h"
#include "model/limit_words.h"
#include "sched/shares/billing.h"

namespace allot::core {
namespace {

// What a Relative QOS takes its percentages of.
model::TresTotals capacity_of(const State& state, const pb::Partition* spec) {
  const sched::Inventory& inventory = state.scheduler->inventory();
  const sched::Partition* partition =
      spec == nullptr ? nullptr : state.scheduler->find_partition(spec->name());
  model::TresTotals totals;
  for (const sched::Bucket& bucket : inventory.buckets()) {
    const std::uint64_t nodes =
        partition == nullptr ? bucket.members.size() : (bucket.nodes & partition->nodes).count();
    totals["node"] += nodes;
    totals["cpu"] += nodes * bucket.layout.cpus;
    totals["mem"] += nodes * bucket.memory.count;
    for (const auto& gres : bucket.spec.gres()) {
      const std::string name = "gres/" + to_lower(gres.name());
      totals[name] += nodes * gres.count();
      if (!gres.type().empty()) totals[name + ":" + to_lower(gres.type())] += nodes * gres.count();
    }
  }
  const pb::Partition& weights = spec == nullptr ? pb::Partition::default_instance() : *spec;
  totals["billing"] =
      static_cast<std::uint64_t>(sched::billing_of(totals, weights, state.settings().shares.billing));
  for (const model::License& license : inventory.licenses())
    totals["license/" + to_lower(license.name)] = license.count;
  return totals;
}

// It counts in the QOS of each partition that it waits in.
std::unique_ptr<sched::Enrolment> enrolment_to_wait(State& state, const pb::Submission& submission,
                                                    std::uint32_t tasks) {
  std::vector<std::string_view> partition_qos;
  for (const std::string_view name : split_list(submission.request().partitions())) {
    const sched::Partition* partition = state.scheduler->find_partition(name);
    if (partition != nullptr && partition->spec.has_qos()) partition_qos.emplace_back(partition->spec.qos());
  }
  auto enrolment = state.quotas.census().enrolment_for(party_of(state, submission), partition_qos);
  enrolment->submitted = tasks;
  return enrolment;
}

bool is_common(const pb::Allocation& allocation, const pb::Partition& partition) {
  return (allocation.has_billing() || partition.billing_weights().empty()) && allocation.licenses().empty() &&
         std::ranges::all_of(allocation.shares(),
                             [](const pb::NodeShare& share) { return share.gres().empty(); });
}

// A job that is completing keeps what it holds, but leaves room to submit another.
std::unique_ptr<sched::Enrolment> enrolment_to_run(State& state, const Job& job) {
  const pb::JobRecord& record = job.record();
  const pb::Partition& partition = partition_run_in(state, job);
  const std::string_view partition_qos[] = {partition.qos()};
  sched::Census& census = state.quotas.census();
  auto enrolment = census.enrolment_for(party_of(state, job.submission->record()), partition_qos);
  enrolment->submitted = job.is_underway() || record.requeue_when_done() ? 1 : 0;
  census.describe(*enrolment,
                  {.job = job.key(),
                   .tres = is_common(record.allocation(), partition)
                               ? model::TresTotals()
                               : sched::counted_tres(record.allocation(), partition, state.settings()),
                   .allocation = &record.allocation(),
                   .end = job.is_underway() ? model::end_time(record, state.now).value_or(kNever) : Time{},
                   .is_suspended = record.state() == pb::SUSPENDED,
                   .usage_factor = record.usage_factor()});
  return enrolment;
}

}  // namespace

void lay_out_limits(State& state) {
  state.quotas.start_over([&state](const pb::Partition* partition) { return capacity_of(state, partition); });
  state.parties.accrual_to_review.clear();
  state.parties.budgets.clear();
  state.parties.budget_alarms.clear();
}

void enter_limits(State& state, Job& job) {
  if (!state.settings().accounts.enforce.limits) return;
  job.stake.enrolment = job.phase() == Phase::waiting
                            ? enrolment_to_wait(state, job.submission->record(), job.task_count())
                            : enrolment_to_run(state, job);
  state.quotas.census().count(*job.stake.enrolment);
  watch_budgets(state, job);
}

void leave_limits(State& state, Job& job) {
  if (!job.stake.enrolment) return;
  leave_accrual(state, job);
  state.quotas.release(*job.stake.enrolment);
  job.stake.enrolment.reset();
}

void count_as_waiting(State& state, const pb::Submission& submission, sched::TrialCount& trial) {
  if (state.settings().accounts.enforce.limits) trial.add(enrolment_to_wait(state, submission, 1));
}

Result<> check_room_to_return(State& state, const Job& job) {
  const sched::Party party = party_of(state, job.submission->record());
  for (const std::string_view name : split_list(job.request().partitions())) {
    const sched::Partition* partition = state.scheduler->find_partition(name);
    if (partition == nullptr) continue;
    const sched::Rules& rules = state.quotas.rules_for(party, partition->spec);
    if (const auto limit = state.quotas.lack_of_room(rules, job.task_count(), nullptr))
      return refuse_for(*limit);
  }
  return {};
}

Failed refuse_for(const pb::BindingLimit& limit) {
  return fail(Fault::policy_violation, "{}: {}", model::limit_reason_name(limit), model::limit_detail(limit));
}

const pb::Partition& partition_run_in(const State& state, const Job& job) {
  const sched::Partition* partition = state.scheduler->find_partition(job.record().partition());
  return partition == nullptr ? pb::Partition::default_instance() : partition->spec;
}

const sched::Tally& tally_of(State& state, sched::Ledger::Spender spender) {
  sched::Census& census = state.quotas.census();
  if (const auto* association = std::get_if<AssociationId>(&spender))
    return census.of_association(*association);
  return census.of_qos(state.registry.find(std::get<QosId>(spender))->name()).all;
}

Time next_limits_review(const State& state) {
  if (!state.parties.accrual_to_review.empty()) return state.now;
  return std::min(state.quotas.next_review(), next_budget_review(state));
}

void review_limits(State& state) {
  if (next_budget_review(state) <= state.now) return review_budget(state);
  if (state.quotas.next_review() <= state.now) return state.quotas.review();
  review_accrual(state);
}

}  // namespace allot::core
