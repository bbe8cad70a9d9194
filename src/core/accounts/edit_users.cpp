// Users, their associations and their defaults.

#include <algorithm>

#include "base/text.h"
#include "core/accounts/edits.h"
#include "core/accounts/tree.h"
#include "core/accounts/values.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostAssociationsOfUser = 10'000;

Result<> require_over_member(const Editing& editing, const pb::Member& member) {
  const bool is_administrator = member.admin_level() == pb::Member::ADMINISTRATOR;
  return editing.actor.require(is_administrator ? Operation::grant_level : Operation::manage_users);
}

Result<> require_over_defaults(const Editing& editing, const std::string& user) {
  const bool is_own = folded(editing.actor.caller.user, Key::user, editing.settings) == user;
  return editing.actor.require(Operation::choose_defaults, is_own ? Ownership::own : Ownership::other);
}

Result<> set_level(Editing& editing, const std::string& user, const Clause& clause) {
  pb::Member member = *editing.registry().members().named({user});
  ALLOT_ASSIGN(const auto level, read_level(clause));
  ALLOT_TRY(require_over_member(editing, member));
  level == pb::Member::NO_LEVEL ? member.clear_admin_level() : member.set_admin_level(level);
  ALLOT_TRY(require_over_member(editing, member));
  editing.draft.put(std::move(member));
  return {};
}

void mark_default(Draft& draft, const std::string& cluster, const std::string& user,
                  const std::string& account) {
  for (const pb::Association* each : draft.registry().associations_of(user)) {
    if (each->cluster() != cluster || each->is_default() == (each->account() == account)) continue;
    pb::Association changed = *each;
    each->is_default() ? changed.clear_is_default() : changed.set_is_default(true);
    draft.put(std::move(changed));
  }
}

// Of these, the clusters on which the user has an association.
std::set<std::string> clusters_of(const model::Registry& registry, const std::string& user,
                                  const Selection& where) {
  std::set<std::string> clusters;
  for (const pb::Association* each : registry.associations_of(user)) {
    if (where.admits(Key::cluster, each->cluster())) clusters.insert(each->cluster());
  }
  return clusters;
}

Result<> choose_account(Editing& editing, const std::string& cluster, const std::string& user,
                        const std::string& account) {
  const auto is_it = [&](const pb::Association* each) {
    return each->cluster() == cluster && each->account() == account;
  };
  const bool may_lack = account.empty() && editing.settings.accounts.allow_no_default_account;
  if (!may_lack && std::ranges::none_of(editing.registry().associations_of(user), is_it))
    return fail("Can't modify because user {} isn't associated with new default account '{}' on cluster {}",
                user, account, cluster);
  mark_default(editing.draft, cluster, user, account);
  return {};
}

Result<> set_defaults(Editing& editing, const std::string& user, const Order& order) {
  const Clause* account = order.find(Key::default_account);
  const Clause* wckey = order.find(Key::default_wckey);
  if (account == nullptr && wckey == nullptr) return {};
  ALLOT_TRY(require_over_defaults(editing, user));
  const std::set<std::string> clusters = clusters_of(editing.registry(), user, order.where);
  if (clusters.empty()) return fail("User {} has no association, and so can have no default", user);
  for (const std::string& cluster : clusters) {
    if (account != nullptr) ALLOT_TRY(choose_account(editing, cluster, user, to_lower(account->value)));
    if (wckey == nullptr) continue;
    const std::string name = to_lower(wckey->value);
    if (!name.empty() && editing.actor.may(Operation::manage_users))
      ALLOT_TRY(give_wckey(editing, cluster, user, name));
    ALLOT_TRY(choose_wckey(editing, cluster, user, name));
  }
  return {};
}

Result<> create_member(Editing& editing, const std::string& user) {
  ALLOT_TRY(check_name("user", user));
  ALLOT_TRY(check_room(editing.registry().members(), "users"));
  pb::Member member;
  member.set_name(user);
  editing.draft.add(std::move(member));
  return {};
}

Result<> join_account(Editing& editing, const pb::Association& place, const std::string& user,
                      const std::string& partition, const Order& order) {
  if (const auto* present =
          editing.registry().find_association(place.cluster(), place.account(), user, partition))
    return order.verb == Edit::DECLARE ? write_association(editing, *present, order) : Result<>();
  pb::Association association;
  association.set_cluster(place.cluster());
  association.set_account(place.account());
  association.set_user(user);
  if (!partition.empty()) {
    ALLOT_TRY(check_name("partition", partition));
    association.set_partition(partition);
  }
  association.set_parent_id(place.id());
  return write_association(editing, std::move(association), order);
}

// The user's first account on a cluster is the default there, until another is chosen.
Result<> join_accounts(Editing& editing, const std::string& cluster, const std::string& user,
                       const Order& order) {
  const model::Registry& registry = editing.registry();
  const Selection::Names partitions =
      order.where.has(Key::partition) ? order.where.names(Key::partition) : Selection::Names{""};
  if (registry.associations_of(user).size() + order.where.names(Key::account).size() * partitions.size() >
      kMostAssociationsOfUser)
    return fail("A user may have at most {} associations", kMostAssociationsOfUser);
  std::string chosen = registry.default_account(cluster, user);
  for (const std::string& account : order.where.names(Key::account)) {
    ALLOT_TRY(require_over(editing, cluster, account));
    const pb::Association* place = registry.find_association(cluster, account);
    if (place == nullptr) return fail("This account '{}' doesn't exist on cluster {}.", account, cluster);
    for (const std::string& partition : partitions)
      ALLOT_TRY(join_account(editing, *place, user, partition, order));
  }
  if (chosen.empty() && !editing.settings.accounts.allow_no_default_account)
    chosen = order.where.first(Key::account);
  mark_default(editing.draft, cluster, user, chosen);
  return {};
}

Result<> add_user(Editing& editing, const std::string& user, const Order& order) {
  const bool is_new = editing.registry().members().named({user}) == nullptr;
  const bool joins = order.where.has(Key::account);
  if (!joins && (is_new || !order.where.has(Key::wckey) || sets_associations(order)))
    return fail("Need name of account to add user to.");
  if (is_new) ALLOT_TRY(create_member(editing, user));
  ALLOT_ASSIGN(const auto clusters, clusters_for(editing, order));
  const Clause* chosen = order.find(Key::default_account);
  for (const std::string& cluster : clusters) {
    if (joins) ALLOT_TRY(join_accounts(editing, cluster, user, order));
    if (is_new && chosen != nullptr) mark_default(editing.draft, cluster, user, to_lower(chosen->value));
    for (const std::string& name : order.where.names(Key::wckey))
      ALLOT_TRY(give_wckey(editing, cluster, user, name));
  }
  // A coordinator may say which account a user starts with, though not change it afterwards.
  if (!is_new || order.find(Key::default_wckey) != nullptr) ALLOT_TRY(set_defaults(editing, user, order));
  const Clause* level = order.find(Key::admin_level);
  return level != nullptr ? set_level(editing, user, *level) : Result<>();
}

void replace_coordinator(Draft& draft, const std::string& user, const std::string& successor) {
  for (const std::string& name : std::set(draft.registry().accounts_naming(user))) {
    pb::Account account = *draft.registry().accounts().named({name});
    erase_name(*account.mutable_coordinators(), user);
    if (!successor.empty()) insert_name(*account.mutable_coordinators(), successor);
    draft.put(std::move(account));
  }
}

Result<> rename_user(Editing& editing, const std::string& user, const std::string& name) {
  const model::Registry& registry = editing.registry();
  pb::Member member = *registry.members().named({user});
  ALLOT_TRY(require_over_member(editing, member));
  ALLOT_TRY(check_name("user", name));
  if (registry.members().named({name}) != nullptr) return fail("There is already a user called {}", name);
  const auto hand_over = [&](auto record) {
    record.set_user(name);
    editing.draft.put(std::move(record));
  };
  for (const pb::Association* each : registry.associations_of(user)) hand_over(*each);
  for (const pb::Wckey* each : registry.wckeys_of(user)) hand_over(*each);
  replace_coordinator(editing.draft, user, name);
  member.set_name(name);
  editing.draft.put(std::move(member));
  return {};
}

std::vector<pb::Association> select_associations_of(const model::Registry& registry, const Selection& where,
                                                    const std::string& user) {
  std::vector<pb::Association> found;
  for (const pb::Association* each : registry.associations_of(user)) {
    if (where.admits(registry, *each)) found.push_back(*each);
  }
  return found;
}

Result<> modify_user(Editing& editing, const std::string& user, const Order& order) {
  auto associations = select_associations_of(editing.registry(), order.where, user);
  if (associations.empty() && order.where.looks_at_associations(Key::user)) return {};
  if (!sets_associations(order)) associations.clear();
  for (pb::Association& each : associations) ALLOT_TRY(write_association(editing, std::move(each), order));
  editing.has_matched |= !sets_associations(order);
  ALLOT_TRY(set_defaults(editing, user, order));
  if (const Clause* level = order.find(Key::admin_level)) ALLOT_TRY(set_level(editing, user, *level));
  const Clause* name = order.find(Key::new_name);
  return name != nullptr ? rename_user(editing, user, folded(name->value, Key::user, editing.settings))
                         : Result<>();
}

void erase_member(Draft& draft, const pb::Member& member) {
  const std::string& user = member.name();
  for (const pb::Association* each : draft.registry().associations_of(user)) draft.erase(*each);
  for (const pb::Wckey* each : draft.registry().wckeys_of(user)) draft.erase(*each);
  replace_coordinator(draft, user, {});
  draft.erase(member);
}

// One who has no association left is kept only for the sake of a role.
void erase_member_if_bare(Draft& draft, const std::string& user) {
  const model::Registry& registry = draft.registry();
  const pb::Member& member = *registry.members().named({user});
  if (!member.has_admin_level() && registry.associations_of(user).empty() &&
      registry.accounts_naming(user).empty())
    erase_member(draft, member);
}

Result<> leave_accounts(Editing& editing, const std::string& user, const Selection& where) {
  const model::Registry& registry = editing.registry();
  std::set<std::string> left_default_on;
  const auto doomed = select_associations_of(registry, where, user);
  for (const pb::Association& each : doomed) ALLOT_TRY(require_above(editing, each));
  for (const pb::Association& each : doomed) {
    if (each.is_default()) left_default_on.insert(each.cluster());
    editing.draft.erase(each);
  }
  for (const std::string& cluster : clusters_of(registry, user, where)) {
    if (left_default_on.contains(cluster) && registry.default_account(cluster, user).empty() &&
        !editing.settings.accounts.allow_no_default_account)
      return fail("You can not remove the default account of a user: give {} another DefaultAccount first",
                  user);
  }
  if (!doomed.empty()) erase_member_if_bare(editing.draft, user);
  return {};
}

}  // namespace

Result<> add_users(Editing& editing, const Order& order) {
  if (!order.where.has(Key::user)) return fail("Need name of user to add.");
  Order whole = order;
  if (const Clause* chosen = order.find(Key::default_account))
    whole.where.add(Key::account, to_lower(chosen->value));
  for (const std::string& user : order.where.names(Key::user)) ALLOT_TRY(add_user(editing, user, whole));
  return {};
}

Result<> modify_users(Editing& editing, const Order& order) {
  const model::Registry& registry = editing.registry();
  // By name, so that the refusal does not tell who exists, or in which account.
  if (order.find(Key::default_account) != nullptr || order.find(Key::default_wckey) != nullptr) {
    if (!order.where.has(Key::user)) ALLOT_TRY(editing.actor.require(Operation::choose_defaults));
    for (const std::string& user : order.where.names(Key::user))
      ALLOT_TRY(require_over_defaults(editing, user));
  }
  for (const pb::Member& member : select(registry, registry.members(), order.where, Key::user))
    ALLOT_TRY(modify_user(editing, member.name(), order));
  return {};
}

Result<> remove_users(Editing& editing, const Order& order) {
  const model::Registry& registry = editing.registry();
  for (const pb::Member& member : select(registry, registry.members(), order.where, Key::user)) {
    if (order.where.looks_at_associations(Key::user)) {
      ALLOT_TRY(leave_accounts(editing, member.name(), order.where));
    } else {
      ALLOT_TRY(require_over_member(editing, member));
      erase_member(editing.draft, member);
    }
  }
  return {};
}

Result<> clear_users(Editing& editing, const Order& order) {
  const model::Registry& registry = editing.registry();
  for (const pb::Member& member : select(registry, registry.members(), order.where, Key::user)) {
    if (registry.associations_of(member.name()).empty()) erase_member(editing.draft, member);
  }
  return {};
}

}  // namespace allot::core
