#include "core/accounts/tree.h"

#include <algorithm>

#include "base/text.h"
#include "core/accounts/edits.h"
#include "core/accounts/values.h"
#include "model/accounts/inheritance.h"
#include "model/accounts/limit_kinds.h"

namespace allot::core {
namespace {

Result<> set_shares(Editing& /*editing*/, pb::Association& association, const Clause& clause) {
  std::optional<std::uint32_t> shares = model::kParentsShares;
  if (!equals_any_case(clause.value, "parent")) {
    ALLOT_ASSIGN(shares, read_whole(clause));
  }
  association.clear_shares();
  association.clear_uses_parents_shares();
  if (shares == model::kParentsShares) {
    association.set_uses_parents_shares(true);
  } else if (shares.value_or(1) != 1) {
    association.set_shares(*shares);
  }
  return {};
}

Result<> set_association_priority(Editing& /*editing*/, pb::Association& association, const Clause& clause) {
  ALLOT_ASSIGN(const auto priority, read_whole(clause));
  priority ? association.set_priority(*priority) : association.clear_priority();
  return {};
}

Result<> set_association_limits(Editing& editing, pb::Association& association, const Clause& clause) {
  return edit_limits(*association.mutable_limits(), clause, editing.settings);
}

Result<> set_qos_list(Editing& editing, pb::Association& association, const Clause& clause) {
  std::vector<ListItem> items = list_items(clause);
  if (replaces_list(clause)) {
    if (items.empty() && !association.has_parent_id()) items.push_back({0, model::kNormalQos});
    association.clear_qos();
    association.clear_removed_qos();
    items.empty() ? association.clear_replaces_qos() : association.set_replaces_qos(true);
  }
  for (const ListItem& item : items) {
    ALLOT_ASSIGN(const std::string name, read_qos_name(editing.registry(), item.name));
    erase_name(*association.mutable_qos(), name);
    erase_name(*association.mutable_removed_qos(), name);
    if (item.change != '-') {
      insert_name(*association.mutable_qos(), name);
    } else if (!association.replaces_qos()) {
      insert_name(*association.mutable_removed_qos(), name);
    }
  }
  return {};
}

Result<> set_default_qos(Editing& editing, pb::Association& association, const Clause& clause) {
  association.clear_default_qos();
  if (clause.value.empty() || clause.value == "-1") return {};
  ALLOT_ASSIGN(*association.mutable_default_qos(), read_qos_name(editing.registry(), clause.value));
  return {};
}

Result<> set_comment(Editing& /*editing*/, pb::Association& association, const Clause& clause) {
  ALLOT_ASSIGN(std::string text, read_text(clause));
  text.empty() ? association.clear_comment() : association.set_comment(std::move(text));
  return {};
}

Result<> reset_association_usage(Editing& editing, pb::Association& association, const Clause& clause) {
  ALLOT_TRY(editing.actor.require(Operation::reset_usage));
  if (parse_number<double>(clause.value) != 0) return model::refuse_value(clause, "0");
  if (association.cluster() == editing.settings.cluster_name)
    editing.resets.push_back({AssociationId{association.id()}});
  return {};
}

struct AssociationSetter {
  Key key;
  Result<> (*set)(Editing&, pb::Association&, const Clause&);
};

constexpr AssociationSetter kAssociationSetters[] = {
    {Key::comment, set_comment},
    {Key::default_qos, set_default_qos},
    {Key::limit, set_association_limits},
    {Key::priority, set_association_priority},
    {Key::qos, set_qos_list},
    {Key::raw_usage, reset_association_usage},
    {Key::shares, set_shares},
};

const AssociationSetter* setter_for(const Clause& clause) {
  const auto* found = std::ranges::find(kAssociationSetters, clause.meaning, &AssociationSetter::key);
  return found == std::end(kAssociationSetters) ? nullptr : found;
}

const pb::Limit* limit_like(const pb::Association& association, const pb::Limit& limit) {
  const auto found = std::ranges::find_if(association.limits(), [&](const pb::Limit& each) {
    return each.kind() == limit.kind() && each.tres() == limit.tres();
  });
  return found == association.limits().end() ? nullptr : &*found;
}

Result<> check_limit_within(const model::Registry& registry, const pb::Association& parent,
                            const pb::Limit& limit) {
  const pb::Association* above = &parent;
  while (above != nullptr && limit_like(*above, limit) == nullptr) above = registry.parent_of(*above);
  if (above == nullptr) return {};
  const std::uint64_t bound = limit_like(*above, limit)->value();
  const bool is_floor = limit.kind() == pb::Limit::MIN_PRIORITY_TO_PLAN;
  if (is_floor ? limit.value() >= bound : limit.value() <= bound) return {};
  return fail(
      Fault::access_denied, "Coordinators can not increase job limits beyond the parent ones: {} has {}={}",
      above->account(), model::describe(limit.kind()).name, model::limit_text(above->limits(), limit.kind()));
}

// What it has beyond `given` must be the parent's to give.
Result<> check_within(const model::Registry& registry, const pb::Association& parent,
                      const pb::Association& association, const pb::Association& given = {}) {
  for (const pb::Limit& limit : association.limits()) {
    const pb::Limit* old = limit_like(given, limit);
    if (old == nullptr || old->value() != limit.value())
      ALLOT_TRY(check_limit_within(registry, parent, limit));
  }
  const std::uint32_t priority = model::priority_of(registry, parent);
  if (association.priority() > std::max(priority, given.priority()))
    return fail(Fault::access_denied, "Coordinators can not give a priority above the parent's, which is {}",
                priority);
  const std::set<std::string> offered = model::allowed_qos(registry, parent);
  for (const std::string& name : association.qos()) {
    if (!offered.contains(name) && std::ranges::count(given.qos(), name) == 0)
      return fail(Fault::access_denied, "Coordinators can only give a QOS that {} has, and not {}",
                  parent.account(), name);
  }
  return {};
}

// For a coordinator's edit. What an operator gave may stay, but goes to no other parent.
Result<> check_within_parent(const model::Registry& registry, const pb::Association& association) {
  const pb::Association& parent = *registry.parent_of(association);
  const pb::Association* present = registry.associations().find(association.id());
  if (present == nullptr) return check_within(registry, parent, association);
  if (present->parent_id() == parent.id()) return check_within(registry, parent, association, *present);
  for (const pb::Association* each : subtree_of(registry, *present))
    ALLOT_TRY(check_within(registry, parent, each == present ? association : *each));
  return {};
}

}  // namespace

Ownership ownership_on(const Actor& actor, const std::string& cluster, const std::string& account) {
  Actor there = actor;
  there.cluster = &cluster;
  return there.ownership_of_account(account);
}

Result<> require_over(const Editing& editing, const std::string& cluster, const std::string& account) {
  const Actor& actor = editing.actor;
  if (actor.may(Operation::manage_associations)) return {};
  const Ownership ownership = ownership_on(actor, cluster, account);
  ALLOT_TRY(actor.require(Operation::manage_associations, ownership));
  if (!editing.settings.accounts.coordinators_may_edit)
    return fail(Fault::access_denied, "DisableCoordDBD keeps coordinators from changing accounts");
  return {};
}

Result<> require_everywhere(const Editing& editing, const std::string& account) {
  const auto places = places_of(editing.registry(), account);
  if (places.empty()) return editing.actor.require(Operation::manage_associations);
  for (const pb::Association* place : places) ALLOT_TRY(require_over(editing, place->cluster(), account));
  return {};
}

Result<> require_above(const Editing& editing, const pb::Association& association) {
  const pb::Association* parent = editing.registry().parent_of(association);
  if (parent == nullptr) return editing.actor.require(Operation::manage_associations);
  return require_over(editing, parent->cluster(), parent->account());
}

Result<std::vector<std::string>> clusters_for(const Editing& editing, const Order& order) {
  const auto& clusters = editing.registry().clusters();
  for (const std::string& name : order.where.names(Key::cluster)) {
    if (clusters.named({name}) == nullptr) return fail("This cluster '{}' doesn't exist.", name);
  }
  std::vector<std::string> names;
  for (const auto& [name, cluster] : clusters.by_name()) {
    if (order.where.admits(Key::cluster, cluster->name())) names.push_back(cluster->name());
  }
  return names;
}

std::vector<const pb::Association*> places_of(const model::Registry& registry, const std::string& account) {
  std::vector<const pb::Association*> places;
  for (const auto& [name, cluster] : registry.clusters().by_name()) {
    if (const auto* place = registry.find_association(cluster->name(), account)) places.push_back(place);
  }
  return places;
}

std::vector<const pb::Association*> subtree_of(const model::Registry& registry, const pb::Association& top) {
  std::vector<const pb::Association*> found{&top};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const AssociationId child : registry.children_of(*found[next]))
      found.push_back(registry.find(child));
  }
  return found;
}

Result<> write_association(Editing& editing, pb::Association association, const Order& order) {
  ALLOT_TRY(require_above(editing, association));
  for (const Clause& clause : order.set) {
    if (const AssociationSetter* setter = setter_for(clause))
      ALLOT_TRY(setter->set(editing, association, clause));
  }
  if (!editing.actor.may(Operation::manage_associations))
    ALLOT_TRY(check_within_parent(editing.registry(), association));
  editing.has_matched = true;
  if (association.has_id()) {
    editing.draft.put(std::move(association));
    return {};
  }
  ALLOT_TRY(check_room(editing.registry().associations(), "associations"));
  editing.draft.add(std::move(association));
  return {};
}

bool sets_associations(const Order& order) {
  return std::ranges::any_of(order.set, [](const Clause& clause) { return setter_for(clause) != nullptr; });
}

Result<> modify_associations(Editing& editing, const Order& order) {
  const model::Registry& registry = editing.registry();
  for (pb::Association& each : select(registry, registry.associations(), order.where, Key::user))
    ALLOT_TRY(write_association(editing, std::move(each), order));
  return {};
}

}  // namespace allot::core
