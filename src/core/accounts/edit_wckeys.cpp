#include <algorithm>

#include "core/accounts/edits.h"
#include "core/accounts/tree.h"
#include "core/accounts/values.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostWckeysOfUser = 1000;

}  // namespace

// The user's first on a cluster is the default there.
Result<> give_wckey(Editing& editing, const std::string& cluster, const std::string& user,
                    const std::string& name) {
  const model::Registry& registry = editing.registry();
  ALLOT_TRY(editing.actor.require(Operation::manage_users));
  if (registry.wckeys().named({user, cluster, name}) != nullptr) return {};
  ALLOT_TRY(check_name("wckey", name));
  ALLOT_TRY(check_room(registry.wckeys(), "wckeys"));
  if (registry.wckeys_of(user).size() >= kMostWckeysOfUser)
    return fail("A user may have at most {} wckeys", kMostWckeysOfUser);
  pb::Wckey wckey;
  wckey.set_cluster(cluster);
  wckey.set_user(user);
  wckey.set_name(name);
  if (registry.default_wckey(cluster, user).empty()) wckey.set_is_default(true);
  editing.draft.add(std::move(wckey));
  return {};
}

// An empty name leaves the user without a default.
Result<> choose_wckey(Editing& editing, const std::string& cluster, const std::string& user,
                      const std::string& name) {
  if (!name.empty() && editing.registry().wckeys().named({user, cluster, name}) == nullptr)
    return fail("Can't modify because user {} isn't associated with new default wckey '{}' on cluster {}",
                user, name, cluster);
  for (const pb::Wckey* each : editing.registry().wckeys_of(user)) {
    if (each->cluster() != cluster) continue;
    pb::Wckey changed = *each;
    each->name() == name ? changed.set_is_default(true) : changed.clear_is_default();
    editing.draft.put(std::move(changed));
  }
  return {};
}

Result<> add_wckeys(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_users));
  if (!order.where.has(Key::wckey) || !order.where.has(Key::user))
    return fail("Need name of wckey and of user.");
  ALLOT_ASSIGN(const auto clusters, clusters_for(editing, order));
  for (const std::string& user : order.where.names(Key::user)) {
    if (editing.registry().members().named({user}) == nullptr)
      return fail("You specified a non-existent user '{}'.", user);
    for (const std::string& cluster : clusters) {
      for (const std::string& name : order.where.names(Key::wckey))
        ALLOT_TRY(give_wckey(editing, cluster, user, name));
    }
  }
  return {};
}

Result<> remove_wckeys(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_users));
  const model::Registry& registry = editing.registry();
  for (const pb::Wckey& wckey : select(registry, registry.wckeys(), order.where, Key::user))
    editing.draft.erase(wckey);
  return {};
}

}  // namespace allot::core
