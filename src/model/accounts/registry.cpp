#include "model/accounts/registry.h"

namespace allot::model {
namespace {

using Entry = pb::RegistryEntry;

Entry::RecordCase kind_in(EntryKey key) { return static_cast<Entry::RecordCase>(raw(key) >> 32); }
std::uint32_t id_in(EntryKey key) { return static_cast<std::uint32_t>(raw(key)); }

std::uint32_t id_of(const Entry& entry) {
  switch (entry.record_case()) {
    case Entry::kCluster: return entry.cluster().id();
    case Entry::kQos: return entry.qos().id();
    case Entry::kAccount: return entry.account().id();
    case Entry::kMember: return entry.member().id();
    case Entry::kAssociation: return entry.association().id();
    case Entry::kWckey: return entry.wckey().id();
    case Entry::kPool: return entry.pool().id();
    case Entry::RECORD_NOT_SET: break;
  }
  return 0;
}

template <typename Record>
Entry wrap(Record record, Record* (Entry::*field)()) {
  Entry entry;
  *(entry.*field)() = std::move(record);
  return entry;
}

template <typename Record>
std::optional<Entry> entry_if_any(const Record* record) {
  return record == nullptr ? std::nullopt : std::optional(entry_of(*record));
}

template <typename Record>
std::vector<const Record*> owned_by(const Records<Record>& records, const std::string& user) {
  std::vector<const Record*> found;
  const auto& all = records.by_name();
  for (auto next = all.lower_bound({user}); next != all.end() && next->first[0] == user; ++next)
    found.push_back(next->second);
  return found;
}

template <typename Map>
const typename Map::mapped_type& set_at(const Map& map, const typename Map::key_type& key) {
  static const typename Map::mapped_type kNone;
  const auto found = map.find(key);
  return found == map.end() ? kNone : found->second;
}

template <typename Map>
void erase_at(Map& map, const typename Map::key_type& key, const auto& member) {
  const auto found = map.find(key);
  if (found != map.end() && found->second.erase(member) > 0 && found->second.empty()) map.erase(found);
}

}  // namespace

RecordName name_of(const pb::Cluster& cluster) { return {cluster.name()}; }
RecordName name_of(const pb::Qos& qos) { return {qos.name()}; }
RecordName name_of(const pb::Account& account) { return {account.name()}; }
RecordName name_of(const pb::Member& member) { return {member.name()}; }
RecordName name_of(const pb::Wckey& wckey) { return {wckey.user(), wckey.cluster(), wckey.name()}; }
RecordName name_of(const pb::LicensePool& pool) { return {pool.name(), pool.server()}; }
RecordName name_of(const pb::Association& association) {
  return {association.user(), association.cluster(), association.account(), association.partition()};
}

EntryKey key_of(const Entry& entry) {
  return EntryKey{static_cast<std::uint64_t>(entry.record_case()) << 32 | id_of(entry)};
}

Entry entry_of(pb::Cluster cluster) { return wrap(std::move(cluster), &Entry::mutable_cluster); }
Entry entry_of(pb::Qos qos) { return wrap(std::move(qos), &Entry::mutable_qos); }
Entry entry_of(pb::Account account) { return wrap(std::move(account), &Entry::mutable_account); }
Entry entry_of(pb::Member member) { return wrap(std::move(member), &Entry::mutable_member); }
Entry entry_of(pb::Association association) {
  return wrap(std::move(association), &Entry::mutable_association);
}
Entry entry_of(pb::Wckey wckey) { return wrap(std::move(wckey), &Entry::mutable_wckey); }
Entry entry_of(pb::LicensePool pool) { return wrap(std::move(pool), &Entry::mutable_pool); }

std::optional<Entry> Registry::find(EntryKey key) const {
  const std::uint32_t id = id_in(key);
  switch (kind_in(key)) {
    case Entry::kCluster: return entry_if_any(clusters_.find(id));
    case Entry::kQos: return entry_if_any(qos_.find(id));
    case Entry::kAccount: return entry_if_any(accounts_.find(id));
    case Entry::kMember: return entry_if_any(members_.find(id));
    case Entry::kAssociation: return entry_if_any(associations_.find(id));
    case Entry::kWckey: return entry_if_any(wckeys_.find(id));
    case Entry::kPool: return entry_if_any(pools_.find(id));
    case Entry::RECORD_NOT_SET: break;
  }
  return std::nullopt;
}

std::vector<const pb::Association*> Registry::associations_of(const std::string& user) const {
  return owned_by(associations_, user);
}

std::vector<const pb::Wckey*> Registry::wckeys_of(const std::string& user) const {
  return owned_by(wckeys_, user);
}

std::string Registry::default_account(const std::string& cluster, const std::string& user) const {
  for (const pb::Association* each : associations_of(user)) {
    if (each->is_default() && each->cluster() == cluster) return each->account();
  }
  return {};
}

std::string Registry::default_wckey(const std::string& cluster, const std::string& user) const {
  for (const pb::Wckey* each : wckeys_of(user)) {
    if (each->is_default() && each->cluster() == cluster) return each->name();
  }
  return {};
}

const std::set<AssociationId>& Registry::children_of(const pb::Association& parent) const {
  return set_at(children_, parent.id());
}

const std::set<std::string>& Registry::accounts_naming(const std::string& coordinator) const {
  return set_at(coordinated_, coordinator);
}

void Registry::put(const Entry& entry) {
  unlink(key_of(entry));
  switch (entry.record_case()) {
    case Entry::kCluster: return clusters_.put(entry.cluster());
    case Entry::kQos: return qos_.put(entry.qos());
    case Entry::kAccount:
      for (const std::string& user : entry.account().coordinators())
        coordinated_[user].insert(entry.account().name());
      return accounts_.put(entry.account());
    case Entry::kMember: return members_.put(entry.member());
    case Entry::kAssociation:
      children_[entry.association().parent_id()].insert(AssociationId{entry.association().id()});
      return associations_.put(entry.association());
    case Entry::kWckey: return wckeys_.put(entry.wckey());
    case Entry::kPool: return pools_.put(entry.pool());
    case Entry::RECORD_NOT_SET: break;
  }
}

void Registry::erase(EntryKey key) {
  unlink(key);
  const std::uint32_t id = id_in(key);
  switch (kind_in(key)) {
    case Entry::kCluster: return clusters_.erase(id);
    case Entry::kQos: return qos_.erase(id);
    case Entry::kAccount: return accounts_.erase(id);
    case Entry::kMember: return members_.erase(id);
    case Entry::kAssociation: return associations_.erase(id);
    case Entry::kWckey: return wckeys_.erase(id);
    case Entry::kPool: return pools_.erase(id);
    case Entry::RECORD_NOT_SET: break;
  }
}

void Registry::release_erased() {
  clusters_.release_erased();
  qos_.release_erased();
  accounts_.release_erased();
  members_.release_erased();
  associations_.release_erased();
  wckeys_.release_erased();
  pools_.release_erased();
}

// Takes the present record out of the indexes that span records.
void Registry::unlink(EntryKey key) {
  const std::uint32_t id = id_in(key);
  if (const pb::Association* old = kind_in(key) == Entry::kAssociation ? associations_.find(id) : nullptr)
    erase_at(children_, old->parent_id(), AssociationId{id});
  if (const pb::Account* old = kind_in(key) == Entry::kAccount ? accounts_.find(id) : nullptr) {
    for (const std::string& user : old->coordinators()) erase_at(coordinated_, user, old->name());
  }
}

}  // namespace allot::model
