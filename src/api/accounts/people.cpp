// Accounts, users and wckeys.

#include <algorithm>
#include <map>

#include "api/accounts/writing.h"

namespace allot::api::accounts {
namespace {

constexpr Field<pb::Association> kShortAssociationFields[] = {
    {"account", kText, "Its account", [](const pb::Association& it, Out out) { out(it.account()); }},
    {"cluster", kText, "Its cluster", [](const pb::Association& it, Out out) { out(it.cluster()); }},
    {"partition", kText, "Empty: any", [](const pb::Association& it, Out out) { out(it.partition()); }},
    {"user", kText, "Empty for an account's own", [](const pb::Association& it, Out out) { out(it.user()); }},
    {"id", kInteger, "0 for a job that had none", [](const pb::Association& it, Out out) { out(it.id()); }},
};
constexpr Schema kShortAssociations = list_of(kShortAssociation);

constexpr Field<pb::Wckey> kWckeyFields[] = {
    {"accounting", kAnyObjects, "Empty: see sreport", blank},
    {"cluster", kText, "Its cluster", [](const pb::Wckey& it, Out out) { out(it.cluster()); }},
    {"id", kInteger, "Never reused", [](const pb::Wckey& it, Out out) { out(it.id()); }},
    {"name", kText, "The label", [](const pb::Wckey& it, Out out) { out(it.name()); }},
    {"user", kText, "Who may use it", [](const pb::Wckey& it, Out out) { out(it.user()); }},
    {"flags", kTexts, kLacking, blank},
};
constexpr Shape<pb::Wckey> kWckey{"wckey", kWckeyFields};
constexpr Schema kWckeys = list_of(kWckey);

struct Coordination {
  std::string_view name;
  bool is_direct;
};

constexpr Field<Coordination> kCoordinationFields[] = {
    {"name", kText, "An account's coordinator, or a user's account",
     [](const Coordination& it, Out out) { out(it.name); }},
    {"direct", kBoolean, "Not by way of an account above",
     [](const Coordination& it, Out out) { out(it.is_direct); }},
};
constexpr Shape<Coordination> kCoordination{"coord", kCoordinationFields};
constexpr Schema kCoordinations = list_of(kCoordination);

// An account or a user.
struct Party {
  const pb::RegistryRow& row;
  std::span<const pb::Association> associations;
  std::span<const pb::Wckey> wckeys;
  bool with_coordinators;

  const pb::Account& account() const { return row.entry().account(); }
  const pb::Member& user() const { return row.entry().member(); }
};
using P = const Party&;

void write_coordination(P it, Out out) {
  Items items = out.list();
  if (!it.with_coordinators) return;
  for (const std::string& name : it.row.coordination()) {
    const bool is_direct =
        it.row.entry().has_member() || std::ranges::count(it.account().coordinators(), name) > 0;
    items.next()(kCoordination, {name, is_direct});
  }
}

void write_places(P it, Out out) { out.each(kShortAssociation, it.associations); }

constexpr Field<Party> kAccountFields[] = {
    {"associations", kShortAssociations, "If asked for", write_places},
    {"coordinators", kCoordinations, "If asked for", write_coordination},
    {"description", kText, "What it is for", [](P it, Out out) { out(it.account().description()); }},
    {"name", kText, "Its name", [](P it, Out out) { out(it.account().name()); }},
    {"organization", kText, "Whose it is", [](P it, Out out) { out(it.account().organization()); }},
    {"flags", kAccountFlags, "Whether its users coordinate it",
     [](P it, Out out) { out.bits(slurm::as_bits({it.account().users_are_coordinators()})); }},
};
constexpr Shape<Party> kAccount{"account", kAccountFields};
constexpr Schema kAccounts = list_of(kAccount);

constexpr Field<Party> kUserFields[] = {
    {"administrator_level", kAdminLevels, "Their AdminLevel",
     [](P it, Out out) { out.bits(1U << it.user().admin_level()); }},
    {"associations", kShortAssociations, "If asked for", write_places},
    {"coordinators", kCoordinations, "The accounts that name them as one, if asked for", write_coordination},
    {"default/account", kText, "For jobs that name none",
     [](P it, Out out) { out(it.row.default_account()); }},
    {"default/wckey", kText, "For jobs that name none", [](P it, Out out) { out(it.row.default_wckey()); }},
    {"flags", kTexts, kLacking, blank},
    {"name", kText, "Their login name", [](P it, Out out) { out(it.user().name()); }},
    {"old_name", kText, "Empty", blank},
    {"wckeys", kWckeys, "If asked for", [](P it, Out out) { out.each(kWckey, it.wckeys); }},
};
constexpr Shape<Party> kUser{"user", kUserFields};
constexpr Schema kUsers = list_of(kUser);

struct Belongings {
  std::vector<pb::Association> associations;
  std::vector<pb::Wckey> wckeys;
};

// By the name of the account, or of the user.
Result<std::map<std::string, Belongings>> ask_for_belongings(const Records& records, bool are_users) {
  std::map<std::string, Belongings> found;
  const auto take = [&](const pb::RegistryRow& row) -> Result<> {
    const pb::Association& place = row.entry().association();
    if (row.entry().has_wckey()) {
      found[row.entry().wckey().user()].wckeys.push_back(row.entry().wckey());
    } else {
      found[are_users ? place.user() : place.account()].associations.push_back(place);
    }
    return {};
  };
  if (records.with_associations || records.needs_a_place) {
    pb::RegistryQuery places = records.places;
    places.set_entity(pb::ENTITY_ASSOCIATION);
    places.set_as_set(true);  // What they inherit is not shown.
    ALLOT_TRY(visit_rows(records.ask, std::move(places), take));
  }
  if (records.with_wckeys && are_users) {
    pb::RegistryQuery wckeys;
    wckeys.set_entity(pb::ENTITY_WCKEY);
    for (const pb::Setting& condition : records.places.where()) {
      if (condition.key() == "User") *wckeys.add_where() = condition;
    }
    ALLOT_TRY(visit_rows(records.ask, std::move(wckeys), take));
  }
  return found;
}

void write_parties(const Records& records, pb::Entity entity, Out out) {
  const bool are_users = entity == pb::ENTITY_USER;
  auto belongings = ask_for_belongings(records, are_users);
  if (!belongings) return out.check(Failed(belongings.error()));
  write_rows(records, entity, out, [&](const pb::RegistryRow& row, Items& items) {
    const auto node =
        belongings->extract(are_users ? row.entry().member().name() : row.entry().account().name());
    Belongings own = node ? std::move(node.mapped()) : Belongings();
    if (records.needs_a_place && own.associations.empty()) return;
    if (!records.with_associations) own.associations.clear();
    items.next()(are_users ? kUser : kAccount,
                 {row, own.associations, own.wckeys, records.with_coordinators});
  });
}

void write_wckeys(const Records& records, Out out) {
  write_rows(records, pb::ENTITY_WCKEY, out,
             [](const pb::RegistryRow& row, Items& items) { items.next()(kWckey, row.entry().wckey()); });
}

constexpr Field<Records> kAccountsFields[] = {
    {"accounts", kAccounts, "Those that match",
     [](const Records& it, Out out) { write_parties(it, pb::ENTITY_ACCOUNT, out); }},
};
constexpr Field<Records> kUsersFields[] = {
    {"users", kUsers, "Those that match",
     [](const Records& it, Out out) { write_parties(it, pb::ENTITY_USER, out); }},
};
constexpr Field<Records> kWckeysFields[] = {{"wckeys", kWckeys, "Those that match", write_wckeys}};

}  // namespace

constinit const Shape<pb::Association> kShortAssociation{"assoc_short", kShortAssociationFields};
constinit const Shape<Records> kAccountsReply = reply("openapi_accounts_resp", kAccountsFields);
constinit const Shape<Records> kUsersReply = reply("openapi_users_resp", kUsersFields);
constinit const Shape<Records> kWckeysReply = reply("openapi_wckey_resp", kWckeysFields);

}  // namespace allot::api::accounts
