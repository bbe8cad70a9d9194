// Answers `scontrol show assoc_mgr` and `allot me`.

#include <algorithm>

#include "base/text.h"
#include "core/accounts/cursor.h"
#include "core/limits.h"
#include "core/party_choice.h"
#include "core/privacy.h"
#include "model/accounts/inheritance.h"
#include "model/accounts/limit_kinds.h"
#include "sched/limits/access.h"

namespace allot::core {
namespace {

using Bindings = google::protobuf::RepeatedPtrField<pb::BindingLimit>;

constexpr std::size_t kRecordsSearchedForAPage = 2000;
constexpr int kRecordsInAPage = 100;
constexpr std::size_t kMostUsersOfAQos = 200;

bool is_wanted(const auto& names, const std::string& name) {
  return names.empty() ||
         std::ranges::any_of(names, [&](const std::string& each) { return equals_any_case(each, name); });
}

class LimitsReport {
 public:
  LimitsReport(State& state, const Actor& actor, const pb::LimitsQuery& query)
      : state_(state), actor_(actor), query_(query), caller_(registered_name(state, actor.caller.user)) {
    const model::Settings& settings = state.settings();
    view_.set_cluster(state.cluster());
    view_.set_requires_associations(settings.accounts.enforce.associations);
    view_.set_enforces_limits(settings.accounts.enforce.limits);
    view_.set_is_safe(settings.accounts.enforce.safe);
    view_.set_weighs_fair_share(settings.priority.multifactor && settings.priority.fair_share_weight > 0);
  }

  Result<pb::LimitsView> of_user(const std::string& user);
  Result<pb::LimitsView> page();

 private:
  bool may_see_user(const std::string& user, const std::string& account, bool is_private) const;
  bool may_see_use_of(const std::string& account, const std::string& user) const;
  void add_user(const pb::Member& member);
  pb::AssociationLimits& add_association(const pb::Association& association);
  void add_own_limits(const pb::Association& association);
  void add_qos(const pb::Qos& qos);
  void add_binding_qos(const pb::Association& association, const pb::Qos& qos,
                       const pb::Partition* partition);
  void add_uses(const pb::BindingLimit& holder, sched::Tally& tally, sched::Ledger::Spender spender,
                sched::LimitScope scope, Bindings& bindings);
  void add_binding(const sched::Bound& bound, Bindings& bindings) const;

  // Returns false once the page is full.
  Result<bool> page_through(char section, const auto& records, const auto& add);

  State& state_;
  const Actor& actor_;
  const pb::LimitsQuery& query_;
  const std::string caller_;
  pb::LimitsView view_;
  std::size_t searched_ = 0;
};

bool LimitsReport::may_see_user(const std::string& user, const std::string& account, bool is_private) const {
  if (!is_private) return true;
  const bool is_own = !user.empty() && user == caller_;
  return actor_.may(Operation::view_private, is_own            ? Ownership::own
                                             : account.empty() ? Ownership::other
                                                               : actor_.ownership_of_account(account));
}

// An account's members see its sum, and not each other's parts.
bool LimitsReport::may_see_use_of(const std::string& account, const std::string& user) const {
  if (may_see_user(user, account, state_.settings().private_data.usage)) return true;
  return user.empty() && actor_.may(Operation::view_private, Ownership::own) &&
         std::ranges::count(associations_here(state_, caller_), account, &pb::Association::account) > 0;
}

void LimitsReport::add_binding(const sched::Bound& bound, Bindings& bindings) const {
  *bindings.Add() = sched::shown_with(bound, state_.quotas.books().level_of(bound));
}

// Adds what the tally has of each thing that could be limited, where `bindings` lacks it.
void LimitsReport::add_uses(const pb::BindingLimit& holder, sched::Tally& tally,
                            sched::Ledger::Spender spender, sched::LimitScope scope, Bindings& bindings) {
  sched::Census& census = state_.quotas.census();
  std::set<std::string> resources{"cpu", "mem", "node", "billing"};
  resources.insert(state_.settings().tracked_tres.begin(), state_.settings().tracked_tres.end());
  for (sched::TresIndex index = sched::kWallIndex + 1; index < tally.total.tres.size(); ++index) {
    if (tally.total.tres[index].held > 0) resources.insert(census.tres_names()[index]);
  }
  const auto add = [&](pb::Limit::Kind kind, const std::string& tres) {
    const auto is_it = [&](const pb::BindingLimit& each) {
      return each.limit().kind() == kind && each.limit().tres() == tres;
    };
    if (std::ranges::any_of(bindings, is_it)) return;
    sched::Bound bound{holder, sched::metric_of(kind),
                       tres.empty() ? sched::kWallIndex : census.index_of(tres), &tally, spender};
    bound.shown.mutable_limit()->set_kind(kind);
    if (!tres.empty()) bound.shown.mutable_limit()->set_tres(tres);
    bound.take_gist();
    if (bound.counts_nodes()) census.count_nodes();
    add_binding(bound, bindings);
  };
  for (int number = 0; number < pb::Limit::Kind_ARRAYSIZE; ++number) {
    const auto kind = static_cast<pb::Limit::Kind>(number);
    const model::LimitKind& described = model::describe(kind);
    if (sched::scope_of(kind) != scope || (scope == sched::LimitScope::all && !described.is_for_group))
      continue;
    if (!described.is_per_tres()) add(kind, "");
    for (const std::string& tres : described.is_per_tres() ? resources : std::set<std::string>{})
      add(kind, tres);
  }
}

void LimitsReport::add_user(const pb::Member& member) {
  pb::UserLimits& user = *view_.add_users();
  user.set_name(member.name());
  user.set_admin_level(member.admin_level());
  user.set_default_wckey(default_wckey(state_, member.name()));
  for (const pb::Association* each : associations_here(state_, member.name())) {
    if (each->is_default()) user.set_default_account(each->account());
  }
  for (const std::string& account : state_.registry.accounts_naming(member.name()))
    user.add_coordinated_accounts(account);
}

pb::AssociationLimits& LimitsReport::add_association(const pb::Association& association) {
  const model::Registry& registry = state_.registry;
  const AssociationId id{association.id()};
  pb::AssociationLimits& shown = *view_.add_associations();
  *shown.mutable_association() = association;
  shown.mutable_association()->clear_limits();
  if (const pb::Association* parent = registry.parent_of(association))
    shown.set_parent_account(parent->account());
  shown.set_priority(model::priority_of(registry, association));
  for (const std::string& name : model::allowed_qos(registry, association)) shown.add_qos(name);
  shown.set_default_qos(usual_qos(registry, association));
  shown.set_fair_share(state_.ledger.fair_share(id));
  shown.set_effective_usage(state_.ledger.effective_usage(id));
  const auto& members = state_.parties.members;
  for (auto next = members.lower_bound({id}); next != members.end() && next->first.association == id;
       ++next) {
    shown.set_running_jobs(shown.running_jobs() + next->second.started);
    shown.set_waiting_jobs(shown.waiting_jobs() + next->second.waiting_tasks);
  }
  return shown;
}

void LimitsReport::add_own_limits(const pb::Association& association) {
  Bindings& bindings = *add_association(association).mutable_limits();
  const AssociationId id{association.id()};
  sched::Tally& tally = state_.quotas.census().of_association(id);
  for (const sched::Bound& bound : state_.quotas.rule_book().bounds_set_by({.association = &association})) {
    if (bound.tally == &tally) add_binding(bound, bindings);
  }
  add_uses({}, tally, id, sched::LimitScope::all, bindings);
}

void LimitsReport::add_qos(const pb::Qos& qos) {
  pb::QosLimits& shown = *view_.add_qos();
  *shown.mutable_qos() = qos;
  const auto partition = std::ranges::find_if(
      state_.partitions, [&](const pb::Partition& each) { return equals_any_case(each.qos(), qos.name()); });
  const bool is_partitions = partition != state_.partitions.end();
  const std::vector<sched::Bound> bounds = state_.quotas.rule_book().bounds_set_by(
      {nullptr, &qos, is_partitions ? &*partition : nullptr, is_partitions ? &qos : nullptr});
  const auto add_part = [&](const pb::BindingLimit& holder, sched::Tally& tally, sched::LimitScope scope) {
    Bindings bindings;
    for (sched::Bound bound : bounds) {
      if (sched::scope_of(bound.kind()) != scope) continue;
      bound.tally = &tally;
      bound.shown.clear_partition();
      bound.shown.MergeFrom(holder);
      add_binding(bound, bindings);
    }
    add_uses(holder, tally, QosId{qos.id()}, scope, bindings);
    shown.mutable_limits()->MergeFrom(bindings);
  };
  const auto add_parts = [&](auto& tallies, sched::LimitScope scope) {
    const bool is_by_user = scope == sched::LimitScope::each_user;
    std::size_t added = 0;
    for (auto& [name, tally] : tallies) {
      if (name.empty() || tally.total.submitted + tally.total.running == 0) continue;
      if (!is_wanted(is_by_user ? query_.users() : query_.accounts(), name)) continue;
      if (!(is_by_user ? may_see_use_of("", name) : may_see_use_of(name, ""))) continue;
      if (++added > kMostUsersOfAQos) return shown.set_is_cut_short(true);
      pb::BindingLimit holder;
      is_by_user ? holder.set_user(name) : holder.set_account(name);
      add_part(holder, tally, scope);
    }
  };
  sched::Census::QosTallies& tallies = state_.quotas.census().of_qos(qos.name());
  add_part({}, tallies.all, sched::LimitScope::all);
  add_parts(tallies.by_account, sched::LimitScope::each_account);
  add_parts(tallies.by_user, sched::LimitScope::each_user);
  searched_ += static_cast<std::size_t>(shown.limits_size());
}

// Adds the limits that the QOS sets for jobs of this association, where they are not yet listed.
void LimitsReport::add_binding_qos(const pb::Association& association, const pb::Qos& qos,
                                   const pb::Partition* partition) {
  auto& all = *view_.mutable_qos();
  const auto known =
      std::ranges::find(all, qos.id(), [](const pb::QosLimits& each) { return each.qos().id(); });
  pb::QosLimits& shown = known == all.end() ? *all.Add() : *known;
  *shown.mutable_qos() = qos;
  if (partition != nullptr && std::ranges::count(shown.partitions(), partition->name()) == 0)
    shown.add_partitions(partition->name());
  const sched::Authorities authorities = partition == nullptr
                                             ? sched::Authorities{&association, &qos}
                                             : sched::Authorities{&association, nullptr, partition, &qos};
  for (const sched::Bound& bound : state_.quotas.rule_book().bounds_set_by(authorities)) {
    const auto is_it = [&](const pb::BindingLimit& each) {
      return each.limit().kind() == bound.kind() && each.limit().tres() == bound.tres_name() &&
             each.account() == bound.shown.account();
    };
    if (bound.shown.has_qos() && std::ranges::none_of(shown.limits(), is_it))
      add_binding(bound, *shown.mutable_limits());
  }
}

Result<pb::LimitsView> LimitsReport::of_user(const std::string& user) {
  const model::PrivateData& hidden = state_.settings().private_data;
  if (!may_see_user(user, "", hidden.users || hidden.usage || hidden.accounts))
    return fail(Fault::access_denied, "PrivateData hides the accounts of other users");
  if (const pb::Member* member = state_.registry.members().named({user})) add_user(*member);
  for (const pb::Association* association : associations_here(state_, user)) {
    if (view_.associations_size() == kRecordsInAPage) {
      view_.set_cursor("more");
      break;
    }
    pb::AssociationLimits& shown = add_association(*association);
    for (const sched::Bound& bound : state_.quotas.rule_book().bounds_set_by({.association = association}))
      add_binding(bound, *shown.mutable_limits());
    for (const std::string& name : shown.qos()) {
      if (const pb::Qos* qos = state_.registry.qos().named({name}))
        add_binding_qos(*association, *qos, nullptr);
    }
    for (const pb::Partition& partition : state_.partitions) {
      const pb::Qos* qos = state_.registry.qos().named({to_lower(partition.qos())});
      if (qos != nullptr && may_see_partitions(state_, actor_) && !partition.hidden() &&
          !sched::account_objection(state_.registry, state_.cluster(), partition, association->account()))
        add_binding_qos(*association, *qos, &partition);
    }
  }
  return std::move(view_);
}

// The cursor is the section's letter, and the place of the next record.
Result<bool> LimitsReport::page_through(char section, const auto& records, const auto& add) {
  const std::string& cursor = query_.cursor();
  if (!cursor.empty() && cursor[0] > section) return true;
  ALLOT_ASSIGN(const model::RecordName from,
               name_at(records, cursor.starts_with(section) ? cursor.substr(1) : ""));
  const model::PrivateData& hidden = state_.settings().private_data;
  const bool is_private = (hidden.users || hidden.usage) && !actor_.may(Operation::view_private);
  for (auto next = records.by_name().lower_bound(from); next != records.by_name().end(); ++next) {
    if (++searched_ > kRecordsSearchedForAPage || view_.associations_size() == kRecordsInAPage) {
      view_.set_cursor(section + cursor_at(*next->second, is_private));
      return false;
    }
    add(*next->second);
  }
  return true;
}

Result<pb::LimitsView> LimitsReport::page() {
  const model::PrivateData& hidden = state_.settings().private_data;
  const auto user = [&](const pb::Member& member) {
    if (is_wanted(query_.users(), member.name()) && may_see_user(member.name(), "", hidden.users))
      add_user(member);
  };
  const auto association = [&](const pb::Association& each) {
    if (each.cluster() == state_.cluster() && is_wanted(query_.accounts(), each.account()) &&
        is_wanted(query_.users(), each.user()) && may_see_use_of(each.account(), each.user()))
      add_own_limits(each);
  };
  const auto qos = [&](const pb::Qos& each) {
    if (is_wanted(query_.qos(), each.name())) add_qos(each);
  };
  const model::Registry& registry = state_.registry;
  Result<bool> has_room = true;
  if (query_.wants_users()) has_room = page_through('1', registry.members(), user);
  if (has_room.value_or(false) && query_.wants_associations())
    has_room = page_through('2', registry.associations(), association);
  if (has_room.value_or(false) && query_.wants_qos()) has_room = page_through('3', registry.qos(), qos);
  if (!has_room) return Failed(std::move(has_room.error()));
  return std::move(view_);
}

}  // namespace

Result<pb::LimitsView> query_limits(State& state, const Actor& actor, const pb::LimitsQuery& query) {
  ALLOT_TRY(actor.require(Operation::view));
  LimitsReport report(state, actor, query);
  if (!query.has_binding_user()) return report.page();
  return report.of_user(
      registered_name(state, query.binding_user().empty() ? actor.caller.user : query.binding_user()));
}

}  // namespace allot::core
