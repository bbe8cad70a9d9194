#pragma once

#include "api/accounts/records.h"
#include "web/reply/reply.h"
#include "web/slurmdb/parameters.h"

// The parameters of the registry's routes.
namespace allot::web::slurmdb {

struct Condition {
  enum class Use { where, switch_, option, as_set, with_deleted, not_needed };

  std::string_view name;
  std::string_view help;
  Use use = Use::not_needed;
  std::string_view key;  // sacctmgr's, for a condition or a switch.
  bool api::accounts::Records::* option = nullptr;
};

constexpr Condition where(std::string_view name, std::string_view key, std::string_view help) {
  return {name, help, Condition::Use::where, key};
}

constexpr Condition option(std::string_view name, bool api::accounts::Records::* member,
                           std::string_view help) {
  return {name, help, Condition::Use::option, {}, member};
}

constexpr Condition with_deleted(std::string_view name) {
  return {name, "Draws a warning: removed records are not kept", Condition::Use::with_deleted};
}

inline constexpr Condition kFormat{"format", "No effect"};

// Some of Slurm's parameters have a phrase for a name.
inline constexpr Condition kAssociationConditions[] = {
    where("account", "Account", "Of these accounts"),
    where("cluster", "Cluster", "On these clusters"),
    where("default_qos", "DefaultQOS", "With one of these as the default QOS"),
    where("id", "ID", "With these ids"),
    where("parent_account", "Parent", "Of the accounts just under these"),
    where("partition", "Partition", "For these partitions"),
    where("qos", "QOS", "That may use these"),
    where("user", "User", "Of these users. Empty, in a listing: the accounts' own"),
    {"Filter to only defaults", "Only users' defaults", Condition::Use::switch_, "OnlyDefaults"},
    {"Include sub acct information", "Also what is under `account`", Condition::Use::switch_,
     "WithSubAccounts"},
    {"Exclude limits from parents", "Only what is set on each", Condition::Use::as_set},
    {"Include the raw QOS or delta_qos", "The same", Condition::Use::as_set},
    option("Exclude parent id/name", &api::accounts::Records::without_parent, "Leave `parent_account` empty"),
    with_deleted("Include deleted associations"),
    kFormat,
};
inline constexpr auto kAssociationParameters = parameters_of(kAssociationConditions);

api::accounts::Ask asker_of(Exchange& exchange);

struct Listing {
  api::accounts::Records records;
  std::vector<std::string> warnings;
};

Result<Listing> read_conditions(Exchange& exchange, std::span<const Condition> conditions);

// What stands for `{part}` in the path. It may not be a list.
Result<std::string> name_in(const Exchange& exchange, std::string_view part);

}  // namespace allot::web::slurmdb
