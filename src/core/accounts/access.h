#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "model/accounts/registry.h"
#include "model/role.h"

namespace allot::core {

// Who sent a request: the kernel vouches for the ids, and the relaying agent's certificate for the kernel.
struct Caller {
  Uid uid{};
  Gid gid{};
  model::Peer via;
  std::string user;  // Empty if the uid has no account.
  std::string group;
  std::vector<std::string> groups;
};

// How far a caller is believed.
enum class Standing {
  visitor,  // Its agent may not speak for it.
  node,     // Root on a compute node.
  user,
  coordinator,  // Of some account.
  operator_,
  administrator,
};

Standing standing_of(const Caller& caller, bool is_administrator, bool has_job_on_node);

enum class Operation {
  view,
  view_private,  // What PrivateData covers.
  submit,
  read_script,
  control_job,   // Cancel, signal, hold, release, requeue or update.
  run_step,      // Or hold an allocation.
  follow_step,   // Attach to it, or measure it.
  overrule_job,  // Suspend, give more time or priority, or lift an administrator's hold.
  drain_node,    // Or resume it.
  manage_node,
  manage_partitions,
  manage_reservations,
  end_reservation,  // Or skip an occurrence. One's own: it admits the caller, and lets its users do so.
  reconfigure,
  choose_defaults,      // A user's default account and wckey.
  manage_associations,  // Add, change or remove an account's subaccounts, users, limits and coordinators.
  manage_users,         // Create, rename or remove one, or its wckeys.
  manage_qos,
  manage_clusters,
  manage_licenses,
  reset_usage,
  grant_level,  // Make an operator or an administrator.
};

// Whose job, node or account it is. A right that reaches one of these reaches those before it.
enum class Ownership { own, coordinated, other };

bool is_allowed(Standing standing, Operation operation, Ownership ownership);

// A caller, with its standing settled.
struct Actor {
  const Caller& caller;
  Standing standing;
  const model::Registry* registry = nullptr;  // With `cluster`, it tells what a coordinator coordinates.
  const std::string* cluster = nullptr;

  bool may(Operation operation, Ownership ownership = Ownership::other) const {
    return is_allowed(standing, operation, ownership);
  }
  Ownership ownership_of(Uid owner) const { return owner == caller.uid ? Ownership::own : Ownership::other; }
  Ownership ownership_of_account(const std::string& account) const;  // Never `own`.

  // Fails with Fault::access_denied, and says what is lacking.
  Result<> require(Operation operation, Ownership ownership = Ownership::other) const;

  // The same, led by Fault::invalid_user's words, with which Slurm refuses updates.
  Result<> require_to_update(Operation operation, Ownership ownership = Ownership::other) const;
};

}  // namespace allot::core
