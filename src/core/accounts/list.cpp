// Answers `sacctmgr show`, a bounded page at a time. What PrivateData hides is left out.

#include <algorithm>

#include "base/limits.h"
#include "core/accounts/cursor.h"
#include "core/accounts/order.h"
#include "core/accounts/tree.h"
#include "model/accounts/inheritance.h"

namespace allot::core {
namespace {

constexpr std::size_t kRecordsLookedAt = 5000;  // For one page.
constexpr int kRowsInPage = 1000;
constexpr std::size_t kPageBytes = 4 * limits::kMiB;

class Lister {
 public:
  Lister(const RegistryInquiry& inquiry, Selection where)
      : inquiry_(inquiry),
        registry_(inquiry.registry),
        where_(std::move(where)),
        caller_(folded(inquiry.actor.caller.user, Key::user, inquiry.settings)) {}

  // The cursor is at the last record that was looked at.
  template <typename Record>
  Result<pb::RegistryPage> page_of(const model::Records<Record>& records, Key key) const {
    ALLOT_ASSIGN(const model::RecordName after, name_at(records, inquiry_.query.cursor()));
    pb::RegistryPage page;
    std::size_t looked_at = 0;
    std::size_t bytes = 0;
    scan(records, where_, key, after, [&](const Record& record) {
      if (where_.admits(registry_, record) && is_shown(record)) {
        pb::RegistryRow& row = *page.add_rows();
        *row.mutable_entry() = model::entry_of(record);
        complete(row, record);
        bytes += row.ByteSizeLong();
      }
      if (++looked_at < kRecordsLookedAt && page.rows_size() < kRowsInPage && bytes < kPageBytes) return true;
      page.set_cursor(cursor_at(record, !is_shown(record)));
      return false;
    });
    page.set_tracks_wckeys(inquiry_.settings.accounts.track_wckeys);
    return page;
  }

 private:
  const model::PrivateData& hidden() const { return inquiry_.settings.private_data; }

  bool may_see_user(const std::string& user) const {
    return !hidden().users ||
           inquiry_.actor.may(Operation::view_private, user == caller_ ? Ownership::own : Ownership::other);
  }

  bool may_see_inside(const std::string& cluster, const std::string& account) const {
    const Actor& actor = inquiry_.actor;
    return actor.may(Operation::view_private) ||
           (inquiry_.settings.accounts.coordinators_may_edit &&
            actor.may(Operation::view_private, ownership_on(actor, cluster, account)));
  }

  bool is_shown(const pb::Cluster& /*cluster*/) const { return true; }
  bool is_shown(const pb::LicensePool& /*pool*/) const { return true; }
  bool is_shown(const pb::Qos& /*qos*/) const { return true; }
  bool is_shown(const pb::Member& member) const { return may_see_user(member.name()); }
  bool is_shown(const pb::Wckey& wckey) const { return may_see_user(wckey.user()); }

  bool is_shown(const pb::Account& account) const {
    return !hidden().accounts || may_see_inside(inquiry_.settings.cluster_name, account.name());
  }

  bool is_shown(const pb::Association& association) const {
    const bool is_open =
        association.has_user() ? may_see_user(association.user()) : !hidden().accounts && !hidden().users;
    return is_open || may_see_inside(association.cluster(), association.account());
  }

  // A user's defaults are those on this cluster, unless the query names others.
  const std::string& cluster() const {
    return where_.admits(Key::cluster, inquiry_.settings.cluster_name) ? inquiry_.settings.cluster_name
                                                                       : where_.first(Key::cluster);
  }

  void complete(pb::RegistryRow& /*row*/, const auto& /*record*/) const {}

  void complete(pb::RegistryRow& row, const pb::Member& member) const {
    row.set_default_account(registry_.default_account(cluster(), member.name()));
    row.set_default_wckey(registry_.default_wckey(cluster(), member.name()));
    for (const std::string& account : registry_.accounts_naming(member.name())) row.add_coordination(account);
  }

  void complete(pb::RegistryRow& row, const pb::Account& account) const {
    std::set<std::string> users(account.coordinators().begin(), account.coordinators().end());
    for (const auto* each = registry_.find_association(cluster(), account.name()); each != nullptr;
         each = registry_.parent_of(*each)) {
      const auto& named = registry_.accounts().named({each->account()})->coordinators();
      users.insert(named.begin(), named.end());
    }
    if (hidden().users && !may_see_inside(cluster(), account.name())) {
      row.mutable_entry()->mutable_account()->clear_coordinators();
      std::erase_if(users, [&](const std::string& user) { return !may_see_user(user); });
    }
    for (const std::string& user : users) row.add_coordination(user);
  }

  void complete(pb::RegistryRow& row, const pb::Association& association) const {
    for (const auto* each = registry_.parent_of(association); each != nullptr;
         each = registry_.parent_of(*each))
      row.add_lineage(each->account());
    std::reverse(row.mutable_lineage()->pointer_begin(), row.mutable_lineage()->pointer_end());
    if (!inquiry_.query.as_set()) inherit(*row.mutable_entry()->mutable_association(), association);
  }

  void inherit(pb::Association& shown, const pb::Association& association) const {
    for (const auto& [limit, source] : model::limits_of(registry_, association)) {
      if (source != &association) *shown.add_limits() = *limit;
    }
    shown.set_replaces_qos(true);
    shown.clear_qos();
    shown.clear_removed_qos();
    for (const std::string& name : model::allowed_qos(registry_, association)) shown.add_qos(name);
    shown.set_default_qos(model::default_qos(registry_, association));
    if (const std::uint32_t priority = model::priority_of(registry_, association))
      shown.set_priority(priority);
  }

  const RegistryInquiry& inquiry_;
  const model::Registry& registry_;
  Selection where_;
  std::string caller_;
};

}  // namespace

Result<pb::RegistryPage> list_records(const RegistryInquiry& inquiry) {
  const model::Registry& registry = inquiry.registry;
  const pb::Entity entity = inquiry.query.entity();
  ALLOT_ASSIGN(Selection where, Selection::read(entity, inquiry.query.where(), inquiry.settings));
  const Lister lister(inquiry, std::move(where));
  switch (entity) {
    case pb::ENTITY_ACCOUNT: return lister.page_of(registry.accounts(), Key::account);
    case pb::ENTITY_ASSOCIATION: return lister.page_of(registry.associations(), Key::user);
    case pb::ENTITY_CLUSTER: return lister.page_of(registry.clusters(), Key::cluster);
    case pb::ENTITY_QOS: return lister.page_of(registry.qos(), Key::qos_name);
    case pb::ENTITY_RESOURCE: return lister.page_of(registry.pools(), Key::resource);
    case pb::ENTITY_USER: return lister.page_of(registry.members(), Key::user);
    case pb::ENTITY_WCKEY: return lister.page_of(registry.wckeys(), Key::user);
    default: return fail(Fault::not_supported, "a list of this entity");
  }
}

}  // namespace allot::core
