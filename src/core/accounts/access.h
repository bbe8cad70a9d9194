#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "model/accounts/registry.h"
#include "model/role.h"

namespace allot::pb {
class FilterRuling;
}

namespace allot::core {

// Who sent a request: the kernel vouches for the ids, and the relaying agent's certificate for the kernel.
struct Caller {
  Uid uid{};
  Gid gid{};
  model::Peer via;
  std::string user;  // Empty if the uid has no account.
  std::string group;
  std::vector<std::string> groups;
  const pb::FilterRuling* ruling =
      nullptr;  // What job_submit.lua made of the request, while that is answered.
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

// What the registry makes a user: from `user` up.
Standing rank_of(const model::Registry& registry, const std::string& cluster, const std::string& user);

// Only an admin agent carries a rank above `user`.
Standing standing_of(const Caller& caller, Standing rank, bool has_job_on_node);

enum class Operation {
  view,
  view_private,  // What PrivateData covers.
  submit,
  read_script,
  control_job,          // Cancel, signal, hold, release, requeue or update.
  run_step,             // Or hold an allocation.
  follow_step,          // Attach to it, or measure it.
  suspend_job,          // Or resume it.
  redirect_job,         // Change the paths that it opens, with its owner's rights.
  overrule_job,         // Give more time or priority, or lift an administrator's hold.
  annotate_job,         // Write its AdminComment.
  enter_any_partition,  // Whatever RootOnly and AllowGroups say.
  drain_node,           // Or resume it.
  manage_node,
  manage_partitions,
  manage_reservations,
  end_reservation,  // Or skip an occurrence. One's own: it admits the caller, and lets its users do so.
  reconfigure,
  revoke_certificates,  // Or readmit their holders, or list them.
  manage_tokens,        // List or revoke them. One's own may also be issued.
  reset_counters,
  choose_defaults,      // A user's default account and wckey.
  manage_associations,  // Add, change or remove an account's subaccounts, users, limits and coordinators.
  manage_users,         // Create, rename or remove one, or its wckeys.
  manage_qos,
  manage_clusters,
  manage_licenses,
  reset_usage,
  archive_history,  // Purge it, or load an archive.
  grant_level,      // Make, unmake or rename an administrator.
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
  Ownership ownership_of(Uid owner, const std::string& account) const {
    return owner == caller.uid ? Ownership::own : ownership_of_account(account);
  }
  std::set<std::string> coordinated_accounts() const;  // With all that are below them.
  bool is_privileged() const { return standing >= Standing::operator_; }

  // Fails with Fault::access_denied, and says what is lacking.
  Result<> require(Operation operation, Ownership ownership = Ownership::other) const;

  // The same, led by Fault::invalid_user's words, with which Slurm refuses updates.
  Result<> require_to_update(Operation operation, Ownership ownership = Ownership::other) const;
};

}  // namespace allot::core
