// Accounts, their places in each cluster's tree, and their coordinators.

#include <algorithm>

#include "base/text.h"
#include "core/accounts/edits.h"
#include "core/accounts/tree.h"
#include "core/accounts/values.h"

namespace allot::core {
namespace {

constexpr int kMostCoordinators = 1000;  // Of one account.

bool sets_account(const Order& order) {
  return order.find(Key::description) != nullptr || order.find(Key::organization) != nullptr ||
         order.find(Key::flags) != nullptr;
}

Result<> set_account_flags(pb::Account& account, const Clause& clause) {
  if (replaces_list(clause)) account.clear_users_are_coordinators();
  for (const ListItem& item : list_items(clause)) {
    const bool grants = model::spells("UsersAre.Coords", item.name);
    if (!grants && !model::spells("NoUsersAre.Coords", item.name))
      return model::refuse_value(clause, "UsersAreCoords or NoUsersAreCoords");
    account.clear_users_are_coordinators();
    if (grants && item.change != '-') account.set_users_are_coordinators(true);
  }
  return {};
}

Result<> set_account(pb::Account& account, const Order& order) {
  for (const Clause& clause : order.set) {
    if (clause.meaning == Key::flags) ALLOT_TRY(set_account_flags(account, clause));
    if (clause.meaning != Key::description && clause.meaning != Key::organization) continue;
    ALLOT_ASSIGN(const std::string text, read_text(clause));
    *(clause.meaning == Key::description ? account.mutable_description() : account.mutable_organization()) =
        to_lower(text);
  }
  return {};
}

Result<> rewrite_account(Editing& editing, pb::Account account, const Order& order) {
  ALLOT_TRY(require_everywhere(editing, account.name()));
  ALLOT_TRY(set_account(account, order));
  editing.has_matched = true;
  editing.draft.put(std::move(account));
  return {};
}

Result<> create_account(Editing& editing, const std::string& name, const std::string& parent,
                        const Order& order) {
  ALLOT_TRY(check_name("account", name));
  ALLOT_TRY(check_room(editing.registry().accounts(), "accounts"));
  pb::Account account;
  account.set_name(name);
  account.set_description(name);
  account.set_organization(parent == model::kRootAccount ? name : parent);
  ALLOT_TRY(set_account(account, order));
  editing.draft.add(std::move(account));
  return {};
}

std::size_t depth_of(const model::Registry& registry, const pb::Association& association) {
  std::size_t depth = 0;
  for (const auto* each = registry.parent_of(association); each != nullptr; each = registry.parent_of(*each))
    ++depth;
  return depth;
}

// How many levels of accounts are below it.
std::size_t height_of(const model::Registry& registry, const pb::Association& place) {
  if (!place.has_id()) return 0;
  const auto below = subtree_of(registry, place);
  const auto deepest = std::find_if(below.rbegin(), below.rend(),
                                    [](const pb::Association* each) { return !each->has_user(); });
  return depth_of(registry, **deepest) - depth_of(registry, place);
}

Result<> set_parent(const Editing& editing, pb::Association& place, const std::string& name) {
  const model::Registry& registry = editing.registry();
  const pb::Association* parent = registry.find_association(place.cluster(), name);
  if (parent == nullptr)
    return fail("Parent account '{}' doesn't exist on cluster {}", name, place.cluster());
  if (parent->id() == place.parent_id()) return {};
  if (place.has_id()) ALLOT_TRY(require_above(editing, place));
  for (const auto* each = parent; each != nullptr; each = registry.parent_of(*each)) {
    if (each->id() == place.id())
      return fail("Account '{}' cannot go under '{}', which is part of it", place.account(), name);
  }
  if (depth_of(registry, *parent) + 1 + height_of(registry, place) > kDeepestAccount)
    return fail("Accounts may be at most {} deep", kDeepestAccount);
  place.set_parent_id(parent->id());
  return {};
}

Result<> place_account(Editing& editing, const std::string& cluster, const std::string& name,
                       const std::string& parent, const Order& order) {
  pb::Association place;
  if (const pb::Association* present = editing.registry().find_association(cluster, name)) {
    if (order.verb != Edit::DECLARE) return {};
    place = *present;
  }
  place.set_cluster(cluster);
  place.set_account(name);
  if (name != model::kRootAccount) ALLOT_TRY(set_parent(editing, place, parent));
  return write_association(editing, std::move(place), order);
}

// A place on a further cluster is given only by one who has a say in the account already.
Result<> add_account(Editing& editing, const std::string& name, const std::string& parent,
                     const Order& order) {
  ALLOT_ASSIGN(const auto clusters, clusters_for(editing, order));
  for (const std::string& cluster : clusters) ALLOT_TRY(require_over(editing, cluster, parent));
  const auto lacks_it = [&](const std::string& cluster) {
    return editing.registry().find_association(cluster, name) == nullptr;
  };
  const pb::Account* present = editing.registry().accounts().named({name});
  if (present == nullptr) {
    ALLOT_TRY(create_account(editing, name, parent, order));
  } else if (order.verb == Edit::DECLARE || std::ranges::any_of(clusters, lacks_it)) {
    ALLOT_TRY(rewrite_account(editing, *present, order));
  }
  for (const std::string& cluster : clusters) ALLOT_TRY(place_account(editing, cluster, name, parent, order));
  return {};
}

std::vector<pb::Account> select_accounts(const model::Registry& registry, const Selection& where) {
  return select(registry, registry.accounts(), where, Key::account);
}

std::vector<pb::Association> select_places(const model::Registry& registry, const Selection& where,
                                           const std::string& account) {
  std::vector<pb::Association> found;
  for (const pb::Association* place : places_of(registry, account)) {
    if (where.admits(registry, *place)) found.push_back(*place);
  }
  return found;
}

void erase_account_if_placeless(Draft& draft, const std::string& name) {
  const pb::Account* account = draft.registry().accounts().named({name});
  if (account != nullptr && name != model::kRootAccount && places_of(draft.registry(), name).empty())
    draft.erase(*account);
}

Result<> remove_place(Editing& editing, const pb::Association& place) {
  if (!place.has_parent_id()) return fail("You are not allowed to remove the root account.");
  ALLOT_TRY(require_above(editing, place));
  std::vector<pb::Association> doomed;
  for (const pb::Association* each : subtree_of(editing.registry(), place)) doomed.push_back(*each);
  for (const pb::Association& each : doomed) {
    if (each.is_default() && !editing.settings.accounts.allow_no_default_account) {
      return fail(
          "You can not remove the default account of a user: {}. Remove the user, or give another "
          "DefaultAccount",
          model::association_text(each));
    }
    editing.draft.erase(each);
    if (!each.has_user()) erase_account_if_placeless(editing.draft, each.account());
  }
  return {};
}

}  // namespace

Result<> add_accounts(Editing& editing, const Order& order) {
  if (!order.where.has(Key::account)) return fail("Need name of account to add.");
  const Clause* named = order.find(Key::parent);
  const std::string parent = to_lower(named != nullptr ? named->value : model::kRootAccount);
  for (const std::string& name : order.where.names(Key::account))
    ALLOT_TRY(add_account(editing, name, parent, order));
  return {};
}

Result<> modify_accounts(Editing& editing, const Order& order) {
  const Clause* parent = order.find(Key::parent);
  for (pb::Account& account : select_accounts(editing.registry(), order.where)) {
    auto places = select_places(editing.registry(), order.where, account.name());
    if (places.empty() && order.where.looks_at_associations(Key::account)) continue;
    if (sets_account(order)) ALLOT_TRY(rewrite_account(editing, std::move(account), order));
    if (parent == nullptr && !sets_associations(order)) continue;
    for (pb::Association& place : places) {
      if (parent != nullptr) ALLOT_TRY(set_parent(editing, place, to_lower(parent->value)));
      ALLOT_TRY(write_association(editing, std::move(place), order));
    }
  }
  return {};
}

Result<> remove_accounts(Editing& editing, const Order& order) {
  for (const pb::Account& account : select_accounts(editing.registry(), order.where)) {
    if (editing.registry().accounts().find(account.id()) == nullptr) continue;  // It went with its parent.
    const auto places = select_places(editing.registry(), order.where, account.name());
    for (const pb::Association& place : places) ALLOT_TRY(remove_place(editing, place));
    if (!places.empty() || order.where.looks_at_associations(Key::account)) continue;
    ALLOT_TRY(editing.actor.require(Operation::manage_associations));
    erase_account_if_placeless(editing.draft, account.name());
  }
  return {};
}

Result<> clear_accounts(Editing& editing, const Order& order) {
  for (const pb::Account& account : select_accounts(editing.registry(), order.where))
    erase_account_if_placeless(editing.draft, account.name());
  return {};
}

Result<> add_coordinators(Editing& editing, const Order& order) {
  const model::Registry& registry = editing.registry();
  if (!order.where.has(Key::user) || !order.where.has(Key::account))
    return fail("You need to specify a user list and an account list here.");
  for (const std::string& name : order.where.names(Key::account)) {
    ALLOT_TRY(require_everywhere(editing, name));
    const pb::Account* present = registry.accounts().named({name});
    if (present == nullptr) {
      if (order.verb != Edit::DECLARE) return fail("You specified a non-existent account '{}'.", name);
      // Slurm's dump of one cluster names the accounts that a user coordinates on any.
      editing.say(fmt::format(" Warning: there is no account {} for {} to coordinate", name,
                              join(order.where.names(Key::user))));
      continue;
    }
    pb::Account account = *present;
    for (const std::string& user : order.where.names(Key::user)) {
      if (registry.members().named({user}) == nullptr)
        return fail("You specified a non-existent user '{}'.", user);
      insert_name(*account.mutable_coordinators(), user);
      if (account.coordinators_size() > kMostCoordinators)
        return fail("An account may have at most {} coordinators", kMostCoordinators);
    }
    editing.has_matched = true;
    editing.draft.put(std::move(account));
  }
  return {};
}

Result<> remove_coordinators(Editing& editing, const Order& order) {
  for (const pb::Account& account : select_accounts(editing.registry(), order.where)) {
    pb::Account changed = account;
    for (const std::string& user : account.coordinators()) {
      if (order.where.admits(Key::user, user)) erase_name(*changed.mutable_coordinators(), user);
    }
    if (changed.coordinators_size() == account.coordinators_size()) continue;
    ALLOT_TRY(require_everywhere(editing, account.name()));
    editing.draft.put(std::move(changed));
  }
  return {};
}

}  // namespace allot::core
