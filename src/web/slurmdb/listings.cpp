// Reading the registry. As in Slurm, a name that matches nothing gives an empty list.

#include "api/accounts/clusters.h"
#include "web/slurmdb/conditions.h"
#include "web/slurmdb/routes.h"

namespace allot::web::slurmdb {
namespace {

namespace accounts = api::accounts;
using accounts::Records;

constexpr Condition kWithAssociations =
    option("with_assocs", &Records::with_associations, "Fill in `associations`");
constexpr Condition kWithCoordinators =
    option("with_coords", &Records::with_coordinators, "Fill in `coordinators`");
constexpr Condition kWithWckeys = option("with_wckeys", &Records::with_wckeys, "Fill in `wckeys`");
constexpr Condition kWithDeleted = with_deleted("with_deleted");

constexpr Condition kOfAccounts[] = {
    where("description", "Description", "With these descriptions"),
    option("WithAssociations", &Records::with_associations, kWithAssociations.help),
    option("WithCoordinators", &Records::with_coordinators, kWithCoordinators.help),
    with_deleted("DELETED"),
    kWithAssociations,
    kWithCoordinators,
};
constexpr Condition kOfAnAccount[] = {kWithAssociations, kWithCoordinators, kWithDeleted};
constexpr Condition kOfUsers[] = {
    where("admin_level", "AdminLevel", "None, Operator or Administrator"),
    where("default_account", "DefaultAccount", "Whose default is one of these"),
    where("default_wckey", "DefaultWCKey", "Whose default is one of these"),
    kWithAssociations,
    kWithCoordinators,
    kWithWckeys,
    kWithDeleted,
};
constexpr Condition kOfAUser[] = {kWithAssociations, kWithCoordinators, kWithWckeys, kWithDeleted};
constexpr Condition kOfQos[] = {
    where("description", "Description", "With these descriptions"),
    where("id", "ID", "With these ids"),
    where("name", "Name", "With these names"),
    where("preempt_mode", "PreemptMode", "With this mode"),
    with_deleted("Include deleted QOS"),
    kFormat,
};
constexpr Condition kOfWckeys[] = {
    where("cluster", "Cluster", "On these clusters"),
    where("id", "ID", "With these ids"),
    where("name", "Name", "With these names"),
    where("user", "User", "Of these users"),
    {"only_defaults", "Only users' defaults", Condition::Use::switch_, "OnlyDefaults"},
    kWithDeleted,
    kFormat,
};
constexpr Condition kOfOne[] = {kWithDeleted};

constexpr auto kAccountsParameters = parameters_of(kOfAccounts);
constexpr auto kAccountParameters = parameters_of(kOfAnAccount);
constexpr auto kUsersParameters = parameters_of(kOfUsers);
constexpr auto kUserParameters = parameters_of(kOfAUser);
constexpr auto kQosParameters = parameters_of(kOfQos);
constexpr auto kWckeysParameters = parameters_of(kOfWckeys);
constexpr auto kOnesParameters = parameters_of(kOfOne);

// With a `part`, the path names the record.
Result<> list(Exchange& exchange, const api::Shape<Records>& shape, std::span<const Condition> conditions,
              std::string_view part = {}) {
  ALLOT_ASSIGN(Listing listing, read_conditions(exchange, conditions));
  if (!part.empty()) {
    ALLOT_ASSIGN(const std::string name, name_in(exchange, part));
    accounts::add_condition(listing.records.query, part == "id" ? "ID" : "Name", name);
    accounts::add_condition(listing.records.places, &shape == &accounts::kUsersReply ? "User" : "Account",
                            name);
  }
  return send_reply(exchange, shape, listing.records, std::move(listing.warnings));
}

Result<> get_associations(Exchange& exchange) {
  return list(exchange, accounts::kAssociationsReply, kAssociationConditions);
}

Result<> get_tres(Exchange& exchange) {
  ALLOT_ASSIGN(const accounts::TresCatalog tres, accounts::ask_for_tres(asker_of(exchange)));
  return send_reply(exchange, accounts::kTresReply, tres.all());
}

Result<> get_ping(Exchange& exchange) {
  ALLOT_ASSIGN(const accounts::Ping ping, accounts::ping(asker_of(exchange)));
  return send_reply(exchange, accounts::kPingReply, ping);
}

constexpr Route kListingRoutes[] = {
    {"GET",
     "/slurmdb/v0.0.44/ping/",
     get_ping,
     "slurmdb_v0044_get_ping",
     "Whether the controller answers",
     {},
     nullptr,
     &accounts::kPingReply},
    {"GET",
     "/slurmdb/v0.0.44/tres/",
     get_tres,
     "slurmdb_v0044_get_tres",
     "The resources that are tracked",
     {},
     nullptr,
     &accounts::kTresReply},
    {"GET", "/slurmdb/v0.0.44/accounts/",
     [](Exchange& it) { return list(it, accounts::kAccountsReply, kOfAccounts); },
     "slurmdb_v0044_get_accounts", "Accounts", kAccountsParameters, nullptr, &accounts::kAccountsReply},
    {"GET", "/slurmdb/v0.0.44/account/{account_name}",
     [](Exchange& it) { return list(it, accounts::kAccountsReply, kOfAnAccount, "account_name"); },
     "slurmdb_v0044_get_account", "One account", kAccountParameters, nullptr, &accounts::kAccountsReply},
    {"GET", "/slurmdb/v0.0.44/associations/", get_associations, "slurmdb_v0044_get_associations",
     "Associations, with what they inherit", kAssociationParameters, nullptr, &accounts::kAssociationsReply},
    {"GET", "/slurmdb/v0.0.44/association/", get_associations, "slurmdb_v0044_get_association", "The same",
     kAssociationParameters, nullptr, &accounts::kAssociationsReply},
    {"GET", "/slurmdb/v0.0.44/users/", [](Exchange& it) { return list(it, accounts::kUsersReply, kOfUsers); },
     "slurmdb_v0044_get_users", "Users", kUsersParameters, nullptr, &accounts::kUsersReply},
    {"GET", "/slurmdb/v0.0.44/user/{name}",
     [](Exchange& it) { return list(it, accounts::kUsersReply, kOfAUser, "name"); }, "slurmdb_v0044_get_user",
     "One user", kUserParameters, nullptr, &accounts::kUsersReply},
    {"GET", "/slurmdb/v0.0.44/qos/", [](Exchange& it) { return list(it, accounts::kQosReply, kOfQos); },
     "slurmdb_v0044_get_qos", "Qualities of service", kQosParameters, nullptr, &accounts::kQosReply},
    {"GET", "/slurmdb/v0.0.44/qos/{qos}",
     [](Exchange& it) { return list(it, accounts::kQosReply, kOfOne, "qos"); },
     "slurmdb_v0044_get_single_qos", "One QOS", kOnesParameters, nullptr, &accounts::kQosReply},
    {"GET",
     "/slurmdb/v0.0.44/clusters/",
     [](Exchange& it) { return list(it, accounts::kClustersReply, {}); },
     "slurmdb_v0044_get_clusters",
     "Clusters",
     {},
     nullptr,
     &accounts::kClustersReply},
    {"GET", "/slurmdb/v0.0.44/cluster/{cluster_name}",
     [](Exchange& it) { return list(it, accounts::kClustersReply, kOfOne, "cluster_name"); },
     "slurmdb_v0044_get_cluster", "One cluster", kOnesParameters, nullptr, &accounts::kClustersReply},
    {"GET", "/slurmdb/v0.0.44/wckeys/",
     [](Exchange& it) { return list(it, accounts::kWckeysReply, kOfWckeys); }, "slurmdb_v0044_get_wckeys",
     "Workload keys", kWckeysParameters, nullptr, &accounts::kWckeysReply},
    {"GET",
     "/slurmdb/v0.0.44/wckey/{id}",
     [](Exchange& it) { return list(it, accounts::kWckeysReply, {}, "id"); },
     "slurmdb_v0044_get_wckey",
     "One workload key",
     {},
     nullptr,
     &accounts::kWckeysReply},
};

}  // namespace

Routes listing_routes() { return kListingRoutes; }

}  // namespace allot::web::slurmdb
