#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/accounts/editing.h"
#include "model/accounts/keys.h"

// An edit or a query, with its keys read.
namespace allot::core {

using model::Clause;
using model::Key;
using SettingList = google::protobuf::RepeatedPtrField<pb::Setting>;

// A name as the registry keeps it.
std::string folded(std::string_view name, Key key, const model::Settings& settings);

// The conditions of a `where`, or the names in an addition. `user=` admits only what has no user.
class Selection {
 public:
  using Names = std::set<std::string>;

  static Result<Selection> read(pb::Entity entity, const SettingList& where, const model::Settings& settings);
  Result<> add(const Clause& clause, const model::Settings& settings);
  void add(Key key, const std::string& name);

  bool is_empty() const { return lists_.empty(); }
  bool has(Key key) const { return lists_.contains(key); }
  const Names& names(Key key) const;
  const std::string& first(Key key) const { return lists_.at(key).first; }  // As typed.
  bool admits(Key key, const std::string& name) const { return !has(key) || names(key).contains(name); }

  // Whether it has a condition that only an association can meet. `own` is the key that names the entity.
  bool looks_at_associations(Key own) const;

  // The first parts of the names of all the records that it can admit, if it gives them with this key.
  const Names* leads(Key key) const;

  bool admits(const model::Registry& registry, const pb::Account& account) const;
  bool admits(const model::Registry& registry, const pb::Association& association) const;
  bool admits(const model::Registry& registry, const pb::Cluster& cluster) const;
  bool admits(const model::Registry& registry, const pb::LicensePool& pool) const;
  bool admits(const model::Registry& registry, const pb::Member& member) const;
  bool admits(const model::Registry& registry, const pb::Qos& qos) const;
  bool admits(const model::Registry& registry, const pb::Wckey& wckey) const;

 private:
  struct List {
    std::string first;
    Names all;
  };

  bool admits_account_of(const model::Registry& registry, const pb::Association& association) const;

  std::map<Key, List> lists_;
};

struct Order {
  Edit::Verb verb{};
  Selection where;
  std::vector<Clause> set;  // They point into the edit.

  static Result<Order> read(const Edit& edit, const model::Settings& settings);
  const Clause* find(Key key) const;  // The last.
};

// Visits records in the order of their names, from after `after`, while `visit` returns true. `key` is the
// one that gives the first part of a name: if the selection has it, no other record is looked at.
template <typename Record>
void scan(const model::Records<Record>& records, const Selection& selection, Key key,
          const model::RecordName& after, auto visit) {
  const auto& all = records.by_name();
  const auto visit_from = [&](const std::string* lead) {
    auto next = lead == nullptr || *lead == after[0] ? all.upper_bound(after) : all.lower_bound({*lead});
    for (; next != all.end() && (lead == nullptr || next->first[0] == *lead); ++next) {
      if (!visit(*next->second)) return false;
    }
    return true;
  };
  const Selection::Names* leads = selection.leads(key);
  if (leads == nullptr) return void(visit_from(nullptr));
  for (auto lead = leads->lower_bound(after[0]); lead != leads->end() && visit_from(&*lead);) ++lead;
}

// Copies, so that the registry may change meanwhile.
template <typename Record>
std::vector<Record> select(const model::Registry& registry, const model::Records<Record>& records,
                           const Selection& selection, Key key) {
  std::vector<Record> found;
  scan(records, selection, key, {}, [&](const Record& record) {
    if (selection.admits(registry, record)) found.push_back(record);
    return true;
  });
  return found;
}

}  // namespace allot::core
