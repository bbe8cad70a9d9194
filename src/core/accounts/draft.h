#pragma once

#include <map>
#include <utility>
#include <vector>

#include "model/accounts/registry.h"

namespace allot::core {

// Changes a registry in place, so that each edit sees those before it, and puts everything back unless it is
// told to keep them.
class Draft {
 public:
  using LastIds = google::protobuf::RepeatedField<std::uint32_t>;  // By the kind of RegistryEntry.

  Draft(model::Registry& registry, LastIds& last_ids)
      : registry_(registry), kept_ids_(last_ids), last_ids_(last_ids) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  const model::Registry& registry() const { return registry_; }

  // Gives the record an id, and returns it. One that this draft has erased gets its old id back.
  template <typename Record>
  std::uint32_t add(Record record) {
    const std::uint32_t id = id_for(model::entry_of(Record{}).record_case(), model::name_of(record));
    record.set_id(id);
    put(std::move(record));
    return id;
  }

  // Replaces the record that has its id. Returns whether that changes anything.
  template <typename Record>
  bool put(Record record) {
    return put_entry(model::entry_of(std::move(record)));
  }

  template <typename Record>
  void erase(const Record& record) {
    erase_entry(model::entry_of(record), model::name_of(record), record.id());
  }

  std::uint64_t writes() const { return writes_; }  // Grows with each change.
  std::vector<model::Revision> revisions() const;   // The net effect, by kind and id.
  const LastIds& last_ids() const { return last_ids_; }
  void keep();

 private:
  using Kind = pb::RegistryEntry::RecordCase;

  std::uint32_t id_for(Kind kind, const model::RecordName& name);
  bool put_entry(const pb::RegistryEntry& entry);
  void erase_entry(pb::RegistryEntry&& entry, model::RecordName name, std::uint32_t id);

  model::Registry& registry_;
  LastIds& kept_ids_;
  LastIds last_ids_;
  std::map<model::EntryKey, std::optional<pb::RegistryEntry>> originals_;
  std::map<std::pair<Kind, model::RecordName>, std::uint32_t> erased_ids_;
  std::uint64_t writes_ = 0;
};

}  // namespace allot::core
