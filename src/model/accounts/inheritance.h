#pragma once

#include "model/accounts/registry.h"

// What an association has from those above it.
namespace allot::model {

struct InheritedLimit {
  const pb::Limit* limit = nullptr;
  const pb::Association* source = nullptr;  // Where it was set.
};

// Its own limits, and of those that are not for a group, the nearest above it of each kind and resource.
std::vector<InheritedLimit> limits_of(const Registry& registry, const pb::Association& association);

std::set<std::string> allowed_qos(const Registry& registry, const pb::Association& association);

// The nearest that is set: empty, or 0, if none is.
std::string default_qos(const Registry& registry, const pb::Association& association);
std::uint32_t priority_of(const Registry& registry, const pb::Association& association);

// Whether the user coordinates the account on that cluster, or one above it.
bool coordinates(const Registry& registry, const std::string& cluster, const std::string& user,
                 const std::string& account);

}  // namespace allot::model
