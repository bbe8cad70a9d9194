#include "core/registry.h"

#include "base/text.h"
#include "core/accounts/editing.h"
#include "core/charging.h"
#include "core/licenses.h"
#include "core/parties.h"
#include "core/reservations.h"
#include "model/accounts/spelling.h"

namespace allot::core {
namespace {

// A waiting job does not stand in the way. It is left without its account, and says so.
Result<> check_no_jobs_run(const State& state, std::span<const model::Revision> revisions) {
  std::unordered_map<std::uint32_t, const pb::Association*> removed;
  for (const auto& [before, after] : revisions) {
    if (!after && before->has_association() &&
        started_jobs_of(state, AssociationId{before->association().id()}) > 0)
      removed[before->association().id()] = &before->association();
  }
  if (removed.empty()) return {};
  for (const auto& [name, node] : state.nodes) {
    for (const JobKey key : node.jobs) {
      state.tidy();
      const Job& job = *state.find_job(key);
      const auto found = removed.find(job.submission->record().association_id());
      if (found == removed.end() || !job.is_underway()) continue;
      return fail("Job(s) active, cancel job(s) before remove: JobID = {} {}", raw(job.id()),
                  model::association_text(*found->second));
    }
  }
  return {};
}

void warn_of_partitions(const State& state, std::span<const model::Revision> revisions, Editing& editing) {
  for (const auto& [before, after] : revisions) {
    if (after || !before->has_qos()) continue;
    for (const pb::Partition& partition : state.partitions) {
      if (equals_any_case(partition.qos(), before->qos().name()))
        editing.say(fmt::format(" Warning: partition {} loses the limits of its QOS", partition.name()));
    }
  }
}

void keep_draft(State& state, Draft& draft, std::span<const model::Revision> revisions) {
  if (revisions.empty()) return;
  draft.keep();
  state.journal.counters = true;
  take_in(state, revisions);
}

}  // namespace

void seed_registry(State& state) {
  if (state.site.shares_registry) return;  // A deed has done it.
  state.counters.clear_registry_origin();
  state.counters.clear_registry_cursor();
  Draft draft(state.registry, *state.counters.mutable_registry_ids());
  seed(draft, state.settings());
  keep_draft(state, draft, draft.revisions());
}

void take_in(State& state, std::span<const model::Revision> revisions) {
  for (const auto& [before, after] : revisions) {
    if (after) {
      state.journal.put(pb::Change::REGISTRY, raw(model::key_of(*after)), after->SerializeAsString());
    } else if (before) {
      state.journal.erase(pb::Change::REGISTRY, raw(model::key_of(*before)));
    }
  }
  // A script may set LastConsumed every minute, and that is no cause to review anyone's limits or priority.
  const auto is_of_pool = [](const auto& each) {
    return (each.after ? each.after : each.before)->has_pool();
  };
  if (std::ranges::all_of(revisions, is_of_pool)) return review_licenses(state, revisions);
  state.parties.answers = {};
  review_shares(state, revisions);
  review_parties(state, revisions);
  review_licenses(state, revisions);
  review_reserved_accounts(state, revisions);
  state.scheduler->note_registry_change(revisions);
}

void record_transaction(State& state, pb::Transaction transaction) {
  transaction.set_key(state.new_key());
  state.journal.put(pb::Change::TRANSACTION, transaction.key(), transaction.SerializeAsString());
}

Result<std::vector<model::Revision>> draft_change(const State& state, Editing& editing,
                                                  const pb::RegistryChange& change) {
  ALLOT_ASSIGN(auto revisions, make_edits(editing, change));
  ALLOT_TRY(check_no_jobs_run(state, revisions));
  warn_of_partitions(state, revisions, editing);
  const Caller& caller = editing.actor.caller;
  for (pb::Transaction& transaction : editing.transactions) {
    transaction.set_time_ms(to_ms(state.now));
    transaction.set_actor(caller.user.empty() ? std::to_string(raw(caller.uid)) : caller.user);
  }
  return revisions;
}

Result<pb::RegistryChanged> change_registry(State& state, const Actor& actor,
                                            const pb::RegistryChange& change) {
  Draft draft(state.registry, *state.counters.mutable_registry_ids());
  Editing editing{draft, actor, state.settings(), state.now};
  ALLOT_ASSIGN(const auto revisions, draft_change(state, editing, change));
  if (!change.is_trial()) {
    ALLOT_ASSERT(!state.site.shares_registry);
    keep_draft(state, draft, revisions);
    for (const auto& [spender, raw_usage] : editing.resets) reset_usage(state, spender, raw_usage);
    for (pb::Transaction& transaction : editing.transactions)
      record_transaction(state, std::move(transaction));
  }
  return std::move(editing.report);
}

Result<pb::RegistryPage> query_registry(State& state, const Actor& actor, const pb::RegistryQuery& query) {
  return list_records({state.registry, actor, state.settings(), query});
}

}  // namespace allot::core
