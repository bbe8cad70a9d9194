#include "core/accounts/access.h"

#include <algorithm>

#include "model/accounts/inheritance.h"

namespace allot::core {
namespace {

struct Grant {
  Standing standing;
  Operation operation;
  Ownership reach;  // `other` includes one's own.
};

// Whatever is not listed is denied.
constexpr Grant kGrants[] = {
    {Standing::visitor, Operation::view, Ownership::other},

    {Standing::node, Operation::view, Ownership::other},
    {Standing::node, Operation::run_step, Ownership::own},  // Only in a job that is on that node.
    {Standing::node, Operation::drain_node, Ownership::own},

    {Standing::user, Operation::view, Ownership::other},
    {Standing::user, Operation::view_private, Ownership::own},
    {Standing::user, Operation::submit, Ownership::own},
    {Standing::user, Operation::read_script, Ownership::own},
    {Standing::user, Operation::control_job, Ownership::own},
    {Standing::user, Operation::run_step, Ownership::own},
    {Standing::user, Operation::follow_step, Ownership::own},
    {Standing::user, Operation::end_reservation, Ownership::own},

    {Standing::administrator, Operation::view, Ownership::other},
    {Standing::administrator, Operation::view_private, Ownership::other},
    {Standing::administrator, Operation::submit, Ownership::own},
    {Standing::administrator, Operation::read_script, Ownership::other},
    {Standing::administrator, Operation::control_job, Ownership::other},
    {Standing::administrator, Operation::run_step, Ownership::own},
    {Standing::administrator, Operation::follow_step, Ownership::other},
    {Standing::administrator, Operation::overrule_job, Ownership::other},
    {Standing::administrator, Operation::drain_node, Ownership::other},
    {Standing::administrator, Operation::manage_node, Ownership::other},
    {Standing::administrator, Operation::manage_partitions, Ownership::other},
    {Standing::administrator, Operation::manage_reservations, Ownership::other},
    {Standing::administrator, Operation::end_reservation, Ownership::other},
    {Standing::administrator, Operation::reconfigure, Ownership::other},
    {Standing::administrator, Operation::choose_defaults, Ownership::other},
    {Standing::administrator, Operation::manage_associations, Ownership::other},
    {Standing::administrator, Operation::manage_users, Ownership::other},
    {Standing::administrator, Operation::manage_qos, Ownership::other},
    {Standing::administrator, Operation::manage_clusters, Ownership::other},
    {Standing::administrator, Operation::manage_licenses, Ownership::other},
    {Standing::administrator, Operation::reset_usage, Ownership::other},
    {Standing::administrator, Operation::grant_level, Ownership::other},
};

}  // namespace

Standing standing_of(const Caller& caller, bool is_administrator, bool has_job_on_node) {
  switch (caller.via.role) {
    case model::CertificateRole::admin: return is_administrator ? Standing::administrator : Standing::user;
    case model::CertificateRole::submit: return caller.uid == kRoot ? Standing::visitor : Standing::user;
    case model::CertificateRole::compute:
      if (caller.uid == kRoot) return Standing::node;
      return has_job_on_node ? Standing::user : Standing::visitor;
    case model::CertificateRole::controller: break;
  }
  return Standing::visitor;
}

bool is_allowed(Standing standing, Operation operation, Ownership ownership) {
  return std::ranges::any_of(kGrants, [&](const Grant& grant) {
    return grant.standing == standing && grant.operation == operation && ownership <= grant.reach;
  });
}

Ownership Actor::ownership_of_account(const std::string& account) const {
  return registry != nullptr && model::coordinates(*registry, *cluster, caller.user, account)
             ? Ownership::coordinated
             : Ownership::other;
}

Result<> Actor::require(Operation operation, Ownership ownership) const {
  if (may(operation, ownership)) return {};
  if (standing == Standing::user) return fail(Fault::access_denied);
  return fail(Fault::access_denied, "{} has a {} certificate, which does not carry this right for uid {}",
              caller.via.name, model::role_name(caller.via.role), raw(caller.uid));
}

Result<> Actor::require_to_update(Operation operation, Ownership ownership) const {
  const Result<> allowed = require(operation, ownership);
  return allowed ? allowed : fail_because(Fault::invalid_user, allowed.error().message);
}

}  // namespace allot::core
