#include "core/accounts/access.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"
#include "model/accounts/inheritance.h"

namespace allot::core {
namespace {

// How far a right reaches: to nothing, to one's own, to the accounts that one coordinates too, or to all.
constexpr std::optional<Ownership> kNo;
constexpr std::optional kOwn = Ownership::own;
constexpr std::optional kCoord = Ownership::coordinated;
constexpr std::optional kAll = Ownership::other;

constexpr std::size_t kStandings = static_cast<std::size_t>(Standing::administrator) + 1;

struct Right {
  Operation operation;
  std::array<std::optional<Ownership>, kStandings> reach;
};

// An operation that has no row is denied to everybody. A node's own steps are those of the jobs on it.
// clang-format off
constexpr Right kRights[] = {
  //                                visitor node  user  coordinator operator administrator
  {Operation::view,                {kAll,   kAll, kAll, kAll,       kAll,    kAll}},
  {Operation::view_private,        {kNo,    kNo,  kOwn, kCoord,     kAll,    kAll}},
  {Operation::submit,              {kNo,    kNo,  kOwn, kOwn,       kOwn,    kOwn}},
  {Operation::read_script,         {kNo,    kNo,  kOwn, kOwn,       kOwn,    kAll}},
  {Operation::control_job,         {kNo,    kNo,  kOwn, kCoord,     kAll,    kAll}},
  {Operation::run_step,            {kNo,    kOwn, kOwn, kOwn,       kOwn,    kOwn}},
  {Operation::follow_step,         {kNo,    kNo,  kOwn, kOwn,       kOwn,    kAll}},
  {Operation::suspend_job,         {kNo,    kNo,  kNo,  kCoord,     kAll,    kAll}},
  {Operation::redirect_job,        {kNo,    kNo,  kOwn, kOwn,       kOwn,    kAll}},
  {Operation::overrule_job,        {kNo,    kNo,  kNo,  kNo,        kAll,    kAll}},
  {Operation::annotate_job,        {kNo,    kNo,  kNo,  kNo,        kNo,     kAll}},
  {Operation::enter_any_partition, {kNo,    kNo,  kNo,  kNo,        kNo,     kAll}},
  {Operation::drain_node,          {kNo,    kOwn, kNo,  kNo,        kNo,     kAll}},
  {Operation::manage_node,         {kNo,    kNo,  kNo,  kNo,        kNo,     kAll}},
  {Operation::manage_partitions,   {kNo,    kNo,  kNo,  kNo,        kNo,     kAll}},
  {Operation::manage_reservations, {kNo,    kNo,  kNo,  kNo,        kAll,    kAll}},
  {Operation::end_reservation,     {kNo,    kNo,  kOwn, kOwn,       kAll,    kAll}},
  {Operation::reconfigure,         {kNo,    kNo,  kNo,  kNo,        kNo,     kAll}},
  {Operation::revoke_certificates, {kNo,    kNo,  kNo,  kNo,        kNo,     kAll}},
  {Operation::manage_tokens,       {kNo,    kNo,  kOwn, kOwn,       kOwn,    kAll}},
  {Operation::reset_counters,      {kNo,    kNo,  kNo,  kNo,        kAll,    kAll}},
  {Operation::choose_defaults,     {kNo,    kNo,  kOwn, kOwn,       kAll,    kAll}},
  {Operation::manage_associations, {kNo,    kNo,  kNo,  kCoord,     kAll,    kAll}},
  {Operation::manage_users,        {kNo,    kNo,  kNo,  kNo,        kAll,    kAll}},
  {Operation::manage_qos,          {kNo,    kNo,  kNo,  kNo,        kAll,    kAll}},
  {Operation::manage_clusters,     {kNo,    kNo,  kNo,  kNo,        kAll,    kAll}},
  {Operation::manage_licenses,     {kNo,    kNo,  kNo,  kNo,        kAll,    kAll}},
  {Operation::reset_usage,         {kNo,    kNo,  kNo,  kNo,        kAll,    kAll}},
  {Operation::archive_history,     {kNo,    kNo,  kNo,  kNo,        kNo,     kAll}},
  {Operation::grant_level,         {kNo,    kNo,  kNo,  kNo,        kNo,     kAll}},
};
// clang-format on

// The accounts that name the user as a coordinator, or make one of each of their users.
std::set<std::string> accounts_led_by(const model::Registry& registry, const std::string& cluster,
                                      const std::string& user) {
  std::set<std::string> accounts = registry.accounts_naming(user);
  for (const pb::Association* own : registry.associations_of(user)) {
    const pb::Account* account = registry.accounts().named({own->account()});
    if (own->cluster() == cluster && account != nullptr && account->users_are_coordinators())
      accounts.insert(account->name());
  }
  return accounts;
}

}  // namespace

Standing rank_of(const model::Registry& registry, const std::string& cluster, const std::string& user) {
  const pb::Member* member = registry.members().named({user});
  if (member == nullptr) return Standing::user;
  if (member->admin_level() == pb::Member::ADMINISTRATOR) return Standing::administrator;
  if (member->admin_level() == pb::Member::OPERATOR) return Standing::operator_;
  return accounts_led_by(registry, cluster, user).empty() ? Standing::user : Standing::coordinator;
}

Standing standing_of(const Caller& caller, Standing rank, bool has_job_on_node) {
  switch (caller.via.role) {
    case model::CertificateRole::admin: return rank;
    case model::CertificateRole::submit: return caller.uid == kRoot ? Standing::visitor : Standing::user;
    case model::CertificateRole::compute:
      if (caller.uid == kRoot) return Standing::node;
      return has_job_on_node ? Standing::user : Standing::visitor;
    case model::CertificateRole::controller: break;
  }
  return Standing::visitor;
}

bool is_allowed(Standing standing, Operation operation, Ownership ownership) {
  const Right* right = std::ranges::find(kRights, operation, &Right::operation);
  return right != std::end(kRights) && right->reach.at(static_cast<std::size_t>(standing)) >= ownership;
}

Ownership Actor::ownership_of_account(const std::string& account) const {
  const bool coordinates = standing == Standing::coordinator && registry != nullptr &&
                           model::coordinates(*registry, *cluster, caller.user, to_lower(account));
  return coordinates ? Ownership::coordinated : Ownership::other;
}

std::set<std::string> Actor::coordinated_accounts() const {
  if (standing != Standing::coordinator || registry == nullptr) return {};
  std::set<std::string> accounts = accounts_led_by(*registry, *cluster, caller.user);
  std::vector<std::string> unvisited(accounts.begin(), accounts.end());
  while (!unvisited.empty()) {
    const pb::Association* parent = registry->find_association(*cluster, unvisited.back());
    unvisited.pop_back();
    if (parent == nullptr) continue;
    for (const AssociationId id : registry->children_of(*parent)) {
      const std::string& account = registry->find(id)->account();
      if (accounts.insert(account).second) unvisited.push_back(account);
    }
  }
  return accounts;
}

Result<> Actor::require(Operation operation, Ownership ownership) const {
  if (may(operation, ownership)) return {};
  if (standing >= Standing::user) return fail(Fault::access_denied);
  return fail(Fault::access_denied, "{} has a {} certificate, which does not carry this right for uid {}",
              caller.via.name, model::role_name(caller.via.role), raw(caller.uid));
}

Result<> Actor::require_to_update(Operation operation, Ownership ownership) const {
  const Result<> allowed = require(operation, ownership);
  return allowed ? allowed : fail_because(Fault::invalid_user, allowed.error().message);
}

}  // namespace allot::core
