#pragma once

#include <functional>
#include <optional>

#include "api/accounts/tres.h"
#include "client.pb.h"

// The registry in Slurm's shapes, for /slurmdb and `sacctmgr --json`.
namespace allot::api::accounts {

using Ask = std::function<Result<pb::Reply>(pb::Request)>;

// Records of one kind. They are asked for, written and forgotten a page at a time.
struct Records {
  Ask ask;
  pb::RegistryQuery query;
  bool with_associations = false;
  bool with_coordinators = false;
  bool with_wckeys = false;
  bool without_parent = false;

  // Of accounts and users: which of their associations count, and whether one that has none is left out.
  pb::RegistryQuery places;
  bool needs_a_place = false;
};

extern const Shape<Records> kAccountsReply;
extern const Shape<Records> kAssociationsReply;
extern const Shape<Records> kClustersReply;
extern const Shape<Records> kQosReply;
extern const Shape<Records> kUsersReply;
extern const Shape<Records> kWckeysReply;

const Shape<Records>* reply_for(pb::Entity entity);  // If it has one.

// In the order of pb::Qos::Flag's bits.
inline constexpr Schema kQosFlags = flags(
    "DENY_LIMIT|ENFORCE_USAGE_THRESHOLD|NO_DECAY|NO_RESERVE|OVERRIDE_PARTITION_QOS|PARTITION_MAXIMUM_NODE|"
    "PARTITION_MINIMUM_NODE|PARTITION_TIME_LIMIT|RELATIVE|REQUIRED_RESERVATION|USAGE_FACTOR_SAFE");

// In the order of their enums.
inline constexpr Schema kPreemptModes = flags("DISABLED|CANCEL|REQUEUE|SUSPEND");
inline constexpr Schema kAdminLevels = flags("None|Operator|Administrator");

inline constexpr Schema kAccountFlags = flags("UsersAreCoords|NoUsersAreCoords");

extern const Shape<pb::Association> kShortAssociation;

inline constexpr std::string_view kNoDeletedRecords =
    "removed records are not kept; `sacctmgr show transactions` tells of them";

// Stops at the first failure.
Result<> visit_rows(const Ask& ask, pb::RegistryQuery query,
                    const std::function<Result<>(const pb::RegistryRow&)>& take);

Result<TresCatalog> ask_for_tres(const Ask& ask);

void add_condition(pb::RegistryQuery& query, std::string_view key, std::string_view value);

}  // namespace allot::api::accounts
