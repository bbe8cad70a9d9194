#include "model/accounts/inheritance.h"

#include <algorithm>

#include "model/accounts/limit_kinds.h"

namespace allot::model {
namespace {

// From the association up to the root.
std::vector<const pb::Association*> lineage(const Registry& registry, const pb::Association& association) {
  std::vector<const pb::Association*> chain;
  for (const auto* each = &association; each != nullptr; each = registry.parent_of(*each))
    chain.push_back(each);
  return chain;
}

}  // namespace

std::vector<InheritedLimit> limits_of(const Registry& registry, const pb::Association& association) {
  std::vector<InheritedLimit> found;
  for (const pb::Association* source : lineage(registry, association)) {
    for (const pb::Limit& limit : source->limits()) {
      const auto is_alike = [&](const InheritedLimit& nearer) {
        return nearer.limit->kind() == limit.kind() && nearer.limit->tres() == limit.tres();
      };
      if (source != &association && describe(limit.kind()).is_for_group) continue;
      if (std::ranges::none_of(found, is_alike)) found.push_back({&limit, source});
    }
  }
  return found;
}

std::set<std::string> allowed_qos(const Registry& registry, const pb::Association& association) {
  std::set<std::string> names;
  auto from_the_root = lineage(registry, association);
  std::ranges::reverse(from_the_root);
  for (const pb::Association* each : from_the_root) {
    if (each->replaces_qos()) names.clear();
    names.insert(each->qos().begin(), each->qos().end());
    for (const std::string& name : each->removed_qos()) names.erase(name);
  }
  return names;
}

std::string default_qos(const Registry& registry, const pb::Association& association) {
  for (const auto* each = &association; each != nullptr; each = registry.parent_of(*each)) {
    if (each->has_default_qos()) return each->default_qos();
  }
  return {};
}

std::uint32_t priority_of(const Registry& registry, const pb::Association& association) {
  for (const auto* each = &association; each != nullptr; each = registry.parent_of(*each)) {
    if (each->has_priority()) return each->priority();
  }
  return 0;
}

bool coordinates(const Registry& registry, const std::string& cluster, const std::string& user,
                 const std::string& account) {
  const std::set<std::string>& named = registry.accounts_naming(user);
  if (named.contains(account)) return true;
  for (const auto* each = registry.find_association(cluster, account); each != nullptr;
       each = registry.parent_of(*each)) {
    if (named.contains(each->account())) return true;
    const pb::Account* record = registry.accounts().named({each->account()});
    const auto is_in_it = [&](const pb::Association* own) { return own->parent_id() == each->id(); };
    if (record != nullptr && record->users_are_coordinators() &&
        std::ranges::any_of(registry.associations_of(user), is_in_it))
      return true;
  }
  return false;
}

}  // namespace allot::model
