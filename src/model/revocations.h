#pragma once

#include <algorithm>
#include <string>

#include "base/result.h"
#include "trust.pb.h"

namespace allot::model {

// Every agent is sent them all.
inline constexpr int kMostRevocations = 4096;

// Fails if an agent's certificate with this name is shut out. `key_id()` gives its key, and is seldom called.
Result<> check_not_revoked(const pb::Revocations& revocations, const std::string& name, const auto& key_id) {
  const auto& entries = revocations.entries();
  const auto entry = std::partition_point(entries.begin(), entries.end(),
                                          [&](const pb::Revocation& each) { return each.name() < name; });
  if (entry == entries.end() || entry->name() != name) return {};
  if (!entry->has_admitted_key()) return fail("the certificate of {} has been revoked", name);
  if (entry->admitted_key() == key_id()) return {};
  return fail("the certificate of {} has been revoked: it is not the one that was readmitted", name);
}

}  // namespace allot::model
