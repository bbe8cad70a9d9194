#include "core/accounts/draft.h"

namespace allot::core {
namespace {

bool is_same_entry(const std::optional<pb::RegistryEntry>& a, const std::optional<pb::RegistryEntry>& b) {
  return a && b ? a->SerializeAsString() == b->SerializeAsString() : !a && !b;
}

}  // namespace

// Names may have changed hands, so none is given back until all are free.
Draft::~Draft() {
  for (const auto& [key, original] : originals_) registry_.erase(key);
  for (const auto& [key, original] : originals_) {
    if (original) registry_.put(*original);
  }
  registry_.release_erased();
}

std::vector<model::Revision> Draft::revisions() const {
  std::vector<model::Revision> revisions;
  for (const auto& [key, original] : originals_) {
    auto present = registry_.find(key);
    if (!is_same_entry(original, present)) revisions.push_back({original, std::move(present)});
  }
  return revisions;
}

void Draft::keep() {
  kept_ids_ = last_ids_;
  originals_.clear();
  erased_ids_.clear();
}

std::uint32_t Draft::id_for(Kind kind, const model::RecordName& name) {
  if (const auto former = erased_ids_.extract({kind, name})) return former.mapped();
  if (last_ids_.size() <= kind) last_ids_.Resize(kind + 1, 0);
  return ++last_ids_[kind];
}

bool Draft::put_entry(const pb::RegistryEntry& entry) {
  const model::EntryKey key = model::key_of(entry);
  auto present = registry_.find(key);
  if (present && present->SerializeAsString() == entry.SerializeAsString()) return false;
  originals_.try_emplace(key, std::move(present));
  registry_.put(entry);
  ++writes_;
  return true;
}

void Draft::erase_entry(pb::RegistryEntry&& entry, model::RecordName name, std::uint32_t id) {
  const model::EntryKey key = model::key_of(entry);
  erased_ids_[{entry.record_case(), std::move(name)}] = id;
  originals_.try_emplace(key, std::move(entry));
  registry_.erase(key);
  ++writes_;
}

}  // namespace allot::core
