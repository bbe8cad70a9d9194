// A registry that clusters share. A change is drafted here and undone, the controller publishes it as the
// next deed, and it then comes back like any other cluster's. If another deed got that number first, the
// change is drafted again after it.

#include <algorithm>

#include "base/text.h"
#include "commons.pb.h"
#include "core/charging.h"
#include "core/licenses.h"
#include "core/lifecycle.h"
#include "core/receipts.h"
#include "core/registry.h"
#include "model/selector.h"

namespace allot::core {
namespace {

using DeededEntries = std::map<model::EntryKey, std::optional<pb::RegistryEntry>>;

void for_each_entry(const model::Registry& registry, const auto& visit) {
  const auto visit_all = [&](const auto&... kinds) {
    (std::ranges::for_each(kinds.by_name(), [&](const auto& each) { visit(model::entry_of(*each.second)); }),
     ...);
  };
  visit_all(registry.clusters(), registry.qos(), registry.accounts(), registry.members(),
            registry.associations(), registry.wckeys(), registry.pools());
}

pb::Deed next_deed(const State& state, const Draft::LastIds& last_ids) {
  pb::Deed deed;
  deed.set_number(state.counters.registry_cursor() + 1);
  deed.set_cluster(state.cluster());
  *deed.mutable_registry_ids() = last_ids;
  return deed;
}

void add_entry(pb::Deed& deed, const pb::RegistryEntry& entry, bool is_removed = false) {
  pb::Change& change = *deed.add_changes();
  change.set_kind(pb::Change::REGISTRY);
  change.set_key(raw(model::key_of(entry)));
  if (!is_removed) entry.SerializeToString(change.mutable_value());
}

void add_revisions(pb::Deed& deed, std::span<const model::Revision> revisions) {
  for (const auto& [before, after] : revisions) {
    if (after) {
      add_entry(deed, *after);
    } else if (before) {
      add_entry(deed, *before, true);
    }
  }
}

void add_reset(pb::Deed& deed, const UsageReset& reset) {
  pb::Deed::UsageReset& added = *deed.add_resets();
  added.set_raw_usage(reset.raw_usage);
  if (const auto* qos = std::get_if<QosId>(&reset.spender)) return added.set_qos(raw(*qos));
  added.set_association(raw(std::get<AssociationId>(reset.spender)));
}

Result<> check_none_is_removed(std::span<const std::string> running,
                               std::span<const model::Revision> revisions) {
  for (const auto& [before, after] : revisions) {
    if (!after && before && std::ranges::count(running, before->cluster().name()) > 0)
      return fail("Cluster {} is running; stop its controllers before you remove it",
                  before->cluster().name());
  }
  return {};
}

// What the deed makes of each record that it touches, as this cluster is to have it.
Result<DeededEntries> read_entries(const State& state, const pb::Deed& deed) {
  DeededEntries entries;
  if (deed.is_whole())
    for_each_entry(state.registry, [&](const pb::RegistryEntry& entry) { entries[model::key_of(entry)]; });
  for (const pb::Change& change : deed.changes()) {
    std::optional<pb::RegistryEntry>& after = entries[model::EntryKey{change.key()}];
    if (!change.has_value()) continue;
    pb::RegistryEntry& entry = after.emplace();
    if (!entry.ParseFromString(change.value()) || raw(model::key_of(entry)) != change.key())
      return fail("deed {} of the shared registry is damaged", deed.number());
    if (!entry.has_cluster()) continue;
    pb::Cluster& cluster = *entry.mutable_cluster();
    cluster.name() == state.cluster() ? cluster.set_is_here(true) : cluster.clear_is_here();
  }
  return entries;
}

// Names may have changed hands, so none is taken until all are free.
void replace_entries(State& state, DeededEntries entries) {
  std::vector<model::Revision> revisions;
  for (auto& [key, after] : entries) {
    auto before = state.registry.find(key);
    if (before || after) revisions.push_back({std::move(before), std::move(after)});
    state.registry.erase(key);
  }
  for (const model::Revision& revision : revisions) {
    if (revision.after) state.registry.put(*revision.after);
  }
  take_in(state, revisions);
  state.registry.release_erased();
}

}  // namespace

model::RegistryPlace Core::registry_place() const {
  const pb::Counters& counters = state_->counters;
  return {counters.registry_origin(), counters.registry_cursor(),
          state_->registry.clusters().by_name().empty()};
}

void Core::follow_deeds_of(std::uint64_t origin) {
  state_->counters.set_registry_origin(origin);
  state_->counters.clear_registry_cursor();
}

Result<> Core::take_deed(const pb::Deed& deed, Time now) {
  State& state = *state_;
  if (deed.number() <= state.counters.registry_cursor()) return {};
  state.now = now;
  state.tidy();
  ALLOT_ASSIGN(DeededEntries entries, read_entries(state, deed));
  state.counters.set_registry_cursor(deed.number());
  *state.counters.mutable_registry_ids() = deed.registry_ids();
  state.journal.counters = true;
  replace_entries(state, std::move(entries));
  for (const pb::Deed::UsageReset& reset : deed.resets()) {
    using Spender = decltype(UsageReset::spender);
    reset_usage(state,
                reset.has_qos() ? Spender(QosId{reset.qos()}) : Spender(AssociationId{reset.association()}),
                reset.raw_usage());
  }
  for (const pb::Transaction& transaction : deed.transactions()) record_transaction(state, transaction);
  const pb::Receipt& receipt = deed.receipt();
  if (pb::Reply reply; deed.cluster() == state.cluster() && receipt.has_request_key() &&
                       reply.ParseFromString(receipt.reply()))
    issue_receipt(state, Uid{receipt.uid()}, receipt.request_key(), reply);
  if (state.in_charge_since != kNever) follow_up(state);
  return {};
}

std::optional<pb::Deed> Core::propose_joining() {
  State& state = *state_;
  Draft draft(state.registry, *state.counters.mutable_registry_ids());
  seed(draft, state.settings());
  pb::Deed deed = next_deed(state, draft.last_ids());
  if (deed.number() == 1) {
    deed.set_is_whole(true);
    for_each_entry(state.registry, [&](const pb::RegistryEntry& entry) { add_entry(deed, entry); });
  } else {
    add_revisions(deed, draft.revisions());
  }
  return deed.changes().empty() ? std::nullopt : std::optional(std::move(deed));
}

// Even one that brings no news, since each cluster sets its deficit against its own jobs at each report.
std::optional<pb::Deed> Core::propose_report(std::string_view server, const model::LicenseReport& report,
                                             Time now) {
  State& state = *state_;
  state.now = now;
  pb::Deed deed = next_deed(state, state.counters.registry_ids());
  deed.set_report_of(to_lower(server));
  for (ReportedPool& each : read_license_report(state, server, report))
    add_entry(deed, model::entry_of(std::move(each.pool)));
  return deed.changes().empty() ? std::nullopt : std::optional(std::move(deed));
}

std::optional<pb::Deed> Core::propose_change(const Caller& caller, const pb::Request& request,
                                             std::span<const std::string> running, pb::Reply& reply,
                                             Time now) {
  State& state = *state_;
  state.now = now;
  state.tidy();
  if (auto earlier = recall(caller, request)) {
    reply = std::move(*earlier);
    return std::nullopt;
  }
  const Actor actor = actor_for(caller);
  Draft draft(state.registry, *state.counters.mutable_registry_ids());
  Editing editing{draft, actor, state.settings(), now};
  const auto draft_it = [&]() -> Result<std::vector<model::Revision>> {
    ALLOT_TRY(make_way_for_receipt(state, request));
    ALLOT_TRY(actor.require(Operation::view));
    ALLOT_ASSIGN(auto revisions, draft_change(state, editing, request.registry_change()));
    ALLOT_TRY(check_none_is_removed(running, revisions));
    return revisions;
  };
  const auto revisions = draft_it();
  if (!revisions) {
    reply = model::failure_reply(revisions.error());
    return std::nullopt;
  }
  *reply.mutable_registry_changed() = std::move(editing.report);
  if (revisions->empty() && editing.resets.empty() && editing.transactions.empty()) return std::nullopt;

  pb::Deed deed = next_deed(state, draft.last_ids());
  add_revisions(deed, *revisions);
  for (const UsageReset& reset : editing.resets) add_reset(deed, reset);
  deed.mutable_transactions()->Add(editing.transactions.begin(), editing.transactions.end());
  if (request.has_key()) {
    pb::Receipt& receipt = *deed.mutable_receipt();
    receipt.set_uid(raw(caller.uid));
    receipt.set_request_key(request.key());
    reply.SerializeToString(receipt.mutable_reply());
  }
  return deed;
}

}  // namespace allot::core
