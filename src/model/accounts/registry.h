#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "accounts.pb.h"
#include "base/ids.h"

namespace allot::model {

inline constexpr std::string_view kRootAccount = "root";
inline constexpr std::string_view kNormalQos = "normal";

// The parts of a record's name, which no two of a kind share.
using RecordName = std::array<std::string, 4>;
RecordName name_of(const pb::Cluster& cluster);
RecordName name_of(const pb::Qos& qos);
RecordName name_of(const pb::Account& account);
RecordName name_of(const pb::Member& member);
RecordName name_of(const pb::Association& association);  // User, cluster, account, partition.
RecordName name_of(const pb::Wckey& wckey);              // User, cluster, name.
RecordName name_of(const pb::LicensePool& pool);         // Name, server.

// The records of one kind. A record keeps its address until it is erased and released, so that an edit which
// is undone leaves every pointer good.
template <typename Record>
class Records {
 public:
  const std::map<RecordName, const Record*>& by_name() const { return by_name_; }

  const Record* find(std::uint32_t id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : &found->second;
  }

  const Record* named(const RecordName& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  void put(const Record& record) {
    if (const auto present = by_id_.find(record.id()); present != by_id_.end()) {
      by_name_.erase(name_of(present->second));
    } else {
      by_id_.insert(erased_.extract(record.id()));
    }
    const auto place = by_id_.try_emplace(record.id()).first;
    place->second = record;
    by_name_[name_of(record)] = &place->second;
  }

  void erase(std::uint32_t id) {
    auto gone = by_id_.extract(id);
    if (!gone) return;
    by_name_.erase(name_of(gone.mapped()));
    erased_.insert(std::move(gone));
  }

  void release_erased() { erased_.clear(); }

 private:
  std::unordered_map<std::uint32_t, Record> by_id_;
  std::unordered_map<std::uint32_t, Record> erased_;
  std::map<RecordName, const Record*> by_name_;
};

// Names a stored RegistryEntry: its kind, then its id.
enum class EntryKey : std::uint64_t {};
EntryKey key_of(const pb::RegistryEntry& entry);

pb::RegistryEntry entry_of(pb::Cluster cluster);
pb::RegistryEntry entry_of(pb::Qos qos);
pb::RegistryEntry entry_of(pb::Account account);
pb::RegistryEntry entry_of(pb::Member member);
pb::RegistryEntry entry_of(pb::Association association);
pb::RegistryEntry entry_of(pb::Wckey wckey);
pb::RegistryEntry entry_of(pb::LicensePool pool);

// All that sacctmgr manages, for every cluster that it knows. It checks nothing: core/accounts does.
class Registry {
 public:
  Registry() = default;
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  const Records<pb::Cluster>& clusters() const { return clusters_; }
  const Records<pb::Qos>& qos() const { return qos_; }
  const Records<pb::Account>& accounts() const { return accounts_; }
  const Records<pb::Member>& members() const { return members_; }
  const Records<pb::Association>& associations() const { return associations_; }
  const Records<pb::Wckey>& wckeys() const { return wckeys_; }
  const Records<pb::LicensePool>& pools() const { return pools_; }

  const pb::Association* find(AssociationId id) const { return associations_.find(raw(id)); }
  const pb::Qos* find(QosId id) const { return qos_.find(raw(id)); }
  std::optional<pb::RegistryEntry> find(EntryKey key) const;

  // With no user, the account's own.
  const pb::Association* find_association(const std::string& cluster, const std::string& account,
                                          const std::string& user = {},
                                          const std::string& partition = {}) const {
    return associations_.named({user, cluster, account, partition});
  }
  std::vector<const pb::Association*> associations_of(const std::string& user) const;  // On every cluster.
  std::vector<const pb::Wckey*> wckeys_of(const std::string& user) const;

  // Empty if the user has none on that cluster.
  std::string default_account(const std::string& cluster, const std::string& user) const;
  std::string default_wckey(const std::string& cluster, const std::string& user) const;

  const pb::Association* parent_of(const pb::Association& child) const {
    return associations_.find(child.parent_id());
  }
  const std::set<AssociationId>& children_of(const pb::Association& parent) const;

  // The accounts that list the user as a coordinator.
  const std::set<std::string>& accounts_naming(const std::string& coordinator) const;

  void put(const pb::RegistryEntry& entry);
  void erase(EntryKey key);
  void release_erased();

 private:
  void unlink(EntryKey key);

  Records<pb::Cluster> clusters_;
  Records<pb::Qos> qos_;
  Records<pb::Account> accounts_;
  Records<pb::Member> members_;
  Records<pb::Association> associations_;
  Records<pb::Wckey> wckeys_;
  Records<pb::LicensePool> pools_;
  std::unordered_map<std::uint32_t, std::set<AssociationId>> children_;
  std::unordered_map<std::string, std::set<std::string>> coordinated_;
};

// What became of one record. It lacks `before` if it is new, and `after` if it is gone.
struct Revision {
  std::optional<pb::RegistryEntry> before;
  std::optional<pb::RegistryEntry> after;
};

}  // namespace allot::model
