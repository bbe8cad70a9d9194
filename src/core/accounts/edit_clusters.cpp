// Clusters, and what every registry starts with.

#include "base/text.h"
#include "core/accounts/edits.h"
#include "core/accounts/tree.h"
#include "core/accounts/values.h"

namespace allot::core {
namespace {

void add_essentials(Draft& draft) {
  const model::Registry& registry = draft.registry();
  const std::string root(model::kRootAccount);
  const std::string normal(model::kNormalQos);
  if (registry.qos().named({normal}) == nullptr) draft.add(fresh_qos(normal));
  if (registry.accounts().named({root}) == nullptr) {
    pb::Account account;
    account.set_name(root);
    account.set_description("default root account");
    account.set_organization(root);
    draft.add(std::move(account));
  }
  if (registry.members().named({root}) == nullptr) {
    pb::Member member;
    member.set_name(root);
    member.set_admin_level(pb::Member::ADMINISTRATOR);
    draft.add(std::move(member));
  }
}

// A cluster comes with the root of its tree, and with root's own association under that.
void found_cluster(Draft& draft, const std::string& name, const model::Settings& settings) {
  pb::Cluster cluster;
  cluster.set_name(name);
  if (name == settings.cluster_name) cluster.set_is_here(true);
  draft.add(std::move(cluster));

  pb::Association top;
  top.set_cluster(name);
  top.set_account(std::string(model::kRootAccount));
  pb::Association own = top;
  top.set_replaces_qos(true);
  const std::string& chosen = settings.accounts.default_qos;
  for (const std::string_view item : split_list(chosen.empty() ? model::kNormalQos : chosen)) {
    const std::string qos = to_lower(item);
    if (draft.registry().qos().named({qos}) == nullptr) draft.add(fresh_qos(qos));
    insert_name(*top.mutable_qos(), qos);
  }
  own.set_parent_id(draft.add(std::move(top)));
  own.set_user(own.account());
  own.set_is_default(true);
  draft.add(std::move(own));
}

template <typename Record>
std::vector<Record> records_on(const model::Records<Record>& records, const std::string& cluster) {
  std::vector<Record> found;
  for (const auto& [name, record] : records.by_name()) {
    if (record->cluster() == cluster) found.push_back(*record);
  }
  return found;
}

// Every id stays, so that usage and jobs follow.
void rename_cluster(Draft& draft, pb::Cluster cluster, const std::string& name) {
  const auto move_all = [&](const auto& records) {
    for (auto& record : records_on(records, cluster.name())) {
      record.set_cluster(name);
      draft.put(std::move(record));
    }
  };
  move_all(draft.registry().associations());
  move_all(draft.registry().wckeys());
  move_shares(draft, cluster.name(), name);
  cluster.set_name(name);
  draft.put(std::move(cluster));
}

Result<> write_top(Editing& editing, const std::string& cluster, const Order& order) {
  return write_association(
      editing, *editing.registry().find_association(cluster, std::string(model::kRootAccount)), order);
}

}  // namespace

void seed(Draft& draft, const model::Settings& settings) {
  add_essentials(draft);
  const model::Registry& registry = draft.registry();
  const std::string& name = settings.cluster_name;
  for (pb::Cluster& cluster : select(registry, registry.clusters(), Selection{}, Key::cluster)) {
    if (cluster.is_here() && registry.clusters().named({name}) == nullptr) {
      rename_cluster(draft, std::move(cluster), name);
    } else {
      cluster.name() == name ? cluster.set_is_here(true) : cluster.clear_is_here();
      draft.put(std::move(cluster));
    }
  }
  if (registry.clusters().named({name}) == nullptr) found_cluster(draft, name, settings);
}

Result<> add_clusters(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_clusters));
  if (!order.where.has(Key::cluster)) return fail("Need name of cluster to add.");
  for (const std::string& name : order.where.names(Key::cluster)) {
    if (editing.registry().clusters().named({name}) == nullptr) {
      ALLOT_TRY(check_name("cluster", name));
      ALLOT_TRY(check_room(editing.registry().clusters(), "clusters", kMostClusters));
      found_cluster(editing.draft, name, editing.settings);
    } else if (order.verb != Edit::DECLARE) {
      continue;
    }
    ALLOT_TRY(write_top(editing, name, order));
  }
  return {};
}

Result<> modify_clusters(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_clusters));
  const model::Registry& registry = editing.registry();
  for (const pb::Cluster& cluster : select(registry, registry.clusters(), order.where, Key::cluster))
    ALLOT_TRY(write_top(editing, cluster.name(), order));
  return {};
}

Result<> remove_clusters(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_clusters));
  const model::Registry& registry = editing.registry();
  for (const pb::Cluster& cluster : select(registry, registry.clusters(), order.where, Key::cluster)) {
    for (const auto& each : records_on(registry.associations(), cluster.name())) editing.draft.erase(each);
    for (const auto& each : records_on(registry.wckeys(), cluster.name())) editing.draft.erase(each);
    if (order.verb != Edit::CLEAR) move_shares(editing.draft, cluster.name(), std::nullopt);
    editing.draft.erase(cluster);
    if (order.verb == Edit::CLEAR) found_cluster(editing.draft, cluster.name(), editing.settings);
  }
  return {};
}

}  // namespace allot::core
