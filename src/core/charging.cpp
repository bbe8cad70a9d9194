#include "core/charging.h"

#include "core/parties.h"
#include "sched/shares/billing.h"

namespace allot::core {
namespace {

constexpr std::chrono::days kTimeOfUnlimitedJob{365};

QosId id_of_qos(const State& state, const std::string& name) {
  const pb::Qos* qos = name.empty() ? nullptr : state.registry.qos().named({name});
  return QosId{qos == nullptr ? 0 : qos->id()};
}

sched::Party payers_of(const State& state, const pb::Submission& submission, const pb::JobRecord& record) {
  sched::Party party = party_of(state, submission);
  if (record.has_qos()) party.qos = id_of_qos(state, record.qos());
  return party;
}

// Nothing if nobody pays.
std::optional<sched::Bill> bill_of(State& state, const Job& job) {
  const pb::JobRecord& record = job.record();
  const sched::Party party = payers_of(state, job.submission->record(), record);
  const sched::Partition* partition = state.scheduler->find_partition(record.partition());
  const QosId partition_qos = partition == nullptr ? QosId{} : id_of_qos(state, partition->spec.qos());
  if (party.association == AssociationId{} && party.qos == QosId{} && partition_qos == QosId{})
    return std::nullopt;
  const Time until =
      model::end_time(record, state.now)
          .value_or(from_ms(record.start_ms() + record.clock_shift_ms()) + kTimeOfUnlimitedJob);
  sched::Bill bill = state.ledger.bill_for(record.allocation(), record.usage_factor(), until);
  bill.association = party.association;
  bill.qos = party.qos;
  bill.partition_qos = partition_qos;
  return bill;
}

// A node may report an end long after it came. No end is put before the job last began to run.
Time stopped_at(const State& state, const pb::JobRecord& record) {
  if (!record.has_end_ms()) return state.now;
  return from_ms(
      std::max({record.end_ms(), record.start_ms() + record.clock_shift_ms(), record.suspend_changed_ms()}));
}

}  // namespace

void note_charge(State& state, Job& job) {
  if (!job.charge.is_open) return;
  job.charge.draws = std::make_unique<sched::Draws>(
      state.ledger.bill_for(job.record().allocation(), job.record().usage_factor(), state.now).draws);
}

void charge(State& state, Job& job) {
  const Charge was = std::exchange(job.charge, {});
  const auto due = job.record().state() == pb::RUNNING ? bill_of(state, job) : std::nullopt;
  if (due) job.charge = {true, due->association, due->qos, due->partition_qos, due->until};
  if (was.is_open) {
    const sched::Bill open{was.association, was.qos, was.partition_qos, std::move(*was.draws), was.until};
    if (due == open) return;
    state.ledger.close(open, stopped_at(state, job.record()));
  }
  if (due) state.ledger.open(*due);
}

void recharge(State& state, const Job& job, Time given_up) {
  if (const auto bill = bill_of(state, job))
    state.ledger.move_end(*bill, given_up, stopped_at(state, job.record()));
}

void set_price(const State& state, const pb::Submission& submission, pb::JobRecord& record) {
  set_billing(state, record);
  const pb::Qos* qos = state.registry.find(payers_of(state, submission, record).qos);
  if (qos != nullptr && qos->has_usage_factor()) record.set_usage_factor(qos->usage_factor());
}

void set_billing(const State& state, pb::JobRecord& record) {
  const sched::Partition* partition = state.scheduler->find_partition(record.partition());
  if (partition == nullptr || partition->spec.billing_weights().empty()) {
    record.mutable_allocation()->clear_billing();
    return;
  }
  record.mutable_allocation()->set_billing(sched::billing_of(
      model::allocated_tres(record.allocation()), partition->spec, state.settings().shares.billing));
}

Time next_share_update(const State& state) { return state.ledger.next_update(); }
void update_shares(State& state) { state.ledger.update(); }

void review_shares(State& state, std::span<const model::Revision> revisions) {
  state.ledger.revise(revisions);
}

void reset_usage(State& state, sched::Ledger::Spender spender, double raw_usage) {
  state.ledger.set_raw_usage(spender, raw_usage);
  ++state.journal.edits;
}

// Restoring settles the meters, which is no change until the core is in charge.
bool has_unsaved_usage(const State& state) {
  return state.in_charge_since != kNever && state.ledger.has_unsaved();
}

void save_usage(State& state) {
  state.ledger.save([&](std::uint64_t key, const pb::UsageRecord* record) {
    if (record == nullptr) return state.journal.erase(pb::Change::USAGE, key);
    state.journal.put(pb::Change::USAGE, key, record->SerializeAsString());
  });
}

}  // namespace allot::core
