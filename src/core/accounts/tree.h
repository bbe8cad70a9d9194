#pragma once

#include "core/accounts/order.h"

// The tree of associations: who may change it, and the changes that accounts, users and clusters share.
namespace allot::core {

// Of each kind.
inline constexpr std::size_t kMostRecords = 1'000'000;
inline constexpr std::size_t kMostQos = 10'000;
inline constexpr std::size_t kMostClusters = 256;
inline constexpr std::size_t kDeepestAccount = 100;  // Root is at 0.

template <typename Record>
Result<> check_room(const model::Records<Record>& records, std::string_view what,
                    std::size_t most = kMostRecords) {
  if (records.by_name().size() >= most) return fail("There may be at most {} {}", most, what);
  return {};
}

Ownership ownership_on(const Actor& actor, const std::string& cluster, const std::string& account);

// The right over an account's users, subaccounts and coordinators.
Result<> require_over(const Editing& editing, const std::string& cluster, const std::string& account);
Result<> require_everywhere(const Editing& editing, const std::string& account);

// The right over an association is the right over its parent, so no coordinator lifts the limits of the
// realm.
Result<> require_above(const Editing& editing, const pb::Association& association);

// Those that the order names, which must exist, or else all.
Result<std::vector<std::string>> clusters_for(const Editing& editing, const Order& order);

std::vector<const pb::Association*> places_of(const model::Registry& registry, const std::string& account);
std::vector<const pb::Association*> subtree_of(const model::Registry& registry, const pb::Association& top);

// Applies those of the order's settings that are an association's, and stores it. One with no id is new.
Result<> write_association(Editing& editing, pb::Association association, const Order& order);
bool sets_associations(const Order& order);

}  // namespace allot::core
