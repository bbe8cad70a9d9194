#pragma once

#include "api/accounts/records.h"
#include "api/form.h"

// Requests that change the registry, read into the edits that sacctmgr would send.
namespace allot::api::accounts {

inline constexpr std::size_t kMostRecordsInARequest = 1000;

// A body in the shape of that entity's listing: accounts, associations, QOS or users. A record that exists is
// modified, and any other added.
Result<pb::RegistryChange> read_records(const Ask& ask, pb::Entity entity, const In& body);

// The row of a table of what a request may set.
struct Setter : Property {
  using Convert = Result<std::optional<std::string>> (*)(const In&);  // Nothing: it sets nothing.

  std::string_view key;  // sacctmgr's.
  Convert convert = nullptr;
};

extern const Table<Setter> kAccountsAddition;
extern const Table<Setter> kUsersAddition;

// A body in one of those two forms, for accounts or for users.
Result<pb::RegistryChange> read_addition(pb::Entity entity, const In& body);

// Removes exactly this one, and with an account's, all that is under it.
pb::RegistryChange::Edit removal_of(const pb::Association& association);

}  // namespace allot::api::accounts
