// Changing the registry. Each request is one RegistryChange, so it is carried out whole or not at all.

#include <algorithm>
#include <set>

#include "api/accounts/forms.h"
#include "base/text.h"
#include "model/accounts/spelling.h"
#include "web/slurmdb/conditions.h"
#include "web/slurmdb/routes.h"

namespace allot::web::slurmdb {
namespace {

namespace accounts = api::accounts;
using Edit = pb::RegistryChange::Edit;
using Lines = std::vector<std::string>;

void write_report(const Lines& lines, api::Out out) { out(join(lines, "\n")); }
void write_names(const Lines& names, api::Out out) { out.each(names); }

constexpr api::Field<Lines> kAddedAccountsFields[] = {
    {"added_accounts", api::kText, "What sacctmgr would print", write_report}};
constexpr api::Field<Lines> kAddedUsersFields[] = {
    {"added_users", api::kText, "What sacctmgr would print", write_report}};
constexpr api::Field<Lines> kRemovedAccountsFields[] = {
    {"removed_accounts", api::kTexts, "Its name, if it was there", write_names}};
constexpr api::Field<Lines> kRemovedQosFields[] = {
    {"removed_qos", api::kTexts, "Its name, if it was there", write_names}};
constexpr api::Field<Lines> kRemovedPlacesFields[] = {
    {"removed_associations", api::kTexts, "Those that matched", write_names}};

constexpr auto kAddedAccounts = api::reply("openapi_accounts_add_cond_resp_str", kAddedAccountsFields);
constexpr auto kAddedUsers = api::reply("openapi_users_add_cond_resp_str", kAddedUsersFields);
constexpr auto kRemovedAccounts = api::reply("openapi_accounts_removed_resp", kRemovedAccountsFields);
constexpr auto kRemovedQos = api::reply("openapi_slurmdbd_qos_removed_resp", kRemovedQosFields);
constexpr auto kRemovedPlaces = api::reply("openapi_assocs_removed_resp", kRemovedPlacesFields);

struct Outcome {
  Lines report;
  Lines warnings;  // Only if it found nothing to act on.
};

Result<Outcome> carry_out(Exchange& exchange, pb::RegistryChange change) {
  if (change.edits().empty()) return Outcome{.warnings = {"Nothing changed"}};
  pb::Request request;
  *request.mutable_registry_change() = std::move(change);
  ALLOT_ASSIGN(const pb::Reply reply, exchange.controller().call(std::move(request)));
  const pb::RegistryChanged& changed = reply.registry_changed();
  Outcome outcome{.report = {changed.lines().begin(), changed.lines().end()}};
  if (changed.is_void()) outcome.warnings.emplace_back(trim(join(outcome.report, "")));
  return outcome;
}

// A field that is refused is a 400, as on every route.
Error blame_body(Error error) {
  return error.fault == Fault::not_supported ? as_bad_request(std::move(error)) : std::move(error);
}

Result<> post_records(Exchange& exchange, pb::Entity entity) {
  ALLOT_ASSIGN(const api::In body, read_body(exchange));
  ALLOT_ASSIGN(pb::RegistryChange change,
               accounts::read_records(asker_of(exchange), entity, body).map_error(blame_body));
  ALLOT_ASSIGN(const Outcome outcome, carry_out(exchange, std::move(change)));
  return send_done(exchange, outcome.warnings);
}

Result<> post_addition(Exchange& exchange, pb::Entity entity, const api::Shape<Lines>& shape) {
  ALLOT_ASSIGN(const api::In body, read_body(exchange));
  ALLOT_ASSIGN(pb::RegistryChange change, accounts::read_addition(entity, body).map_error(blame_body));
  ALLOT_ASSIGN(const Outcome outcome, carry_out(exchange, std::move(change)));
  return send_reply(exchange, shape, outcome.report, outcome.warnings);
}

Result<> delete_named(Exchange& exchange, pb::Entity entity, std::string_view part,
                      const api::Shape<Lines>* shape) {
  ALLOT_ASSIGN(const std::string name, name_in(exchange, part));
  pb::RegistryChange change;
  Edit& edit = *change.add_edits();
  edit.set_verb(Edit::REMOVE);
  edit.set_entity(entity);
  pb::Setting& condition = *edit.add_where();
  condition.set_key("Name");
  condition.set_value(name);
  ALLOT_ASSIGN(const Outcome outcome, carry_out(exchange, std::move(change)));
  if (shape == nullptr) return send_done(exchange, outcome.warnings);
  return send_reply(exchange, *shape, outcome.warnings.empty() ? Lines{name} : Lines(), outcome.warnings);
}

Result<> check_removal_parameters(const Exchange& exchange) {
  for (const Condition& condition : kAssociationConditions) {
    // An empty partition is a user's association for any. An empty user would be the whole account.
    if (condition.use == Condition::Use::where && condition.name != "partition")
      ALLOT_TRY(refuse_blank(exchange, condition.name));
  }
  if (exchange.parameter("account") || exchange.parameter("user") || exchange.parameter("id")) return {};
  return fail("name the associations to remove by account, user or id");
}

// An account's association takes all that is under it along, so all that must have matched too.
Result<> refuse_bystanders(const accounts::Ask& ask, const std::vector<pb::Association>& doomed) {
  std::set<std::uint64_t> ids;
  pb::RegistryQuery below;
  for (const pb::Association& association : doomed) {
    ids.insert(association.id());
    if (!association.has_user()) accounts::add_condition(below, "Account", association.account());
  }
  if (below.where().empty()) return {};
  accounts::add_condition(below, "WithSubAccounts", "");
  below.set_entity(pb::ENTITY_ASSOCIATION);
  below.set_as_set(true);
  return accounts::visit_rows(ask, std::move(below), [&](const pb::RegistryRow& row) -> Result<> {
    const pb::Association& each = row.entry().association();
    if (ids.contains(each.id()) || !ids.contains(each.parent_id())) return {};
    return fail("this would also remove {}, which the parameters do not match",
                model::association_text(each));
  });
}

Result<> delete_associations(Exchange& exchange, std::size_t most) {
  ALLOT_ASSIGN(Listing listing, read_conditions(exchange, kAssociationConditions));
  ALLOT_TRY(check_removal_parameters(exchange));
  listing.records.query.set_entity(pb::ENTITY_ASSOCIATION);
  std::vector<pb::Association> doomed;
  ALLOT_TRY(accounts::visit_rows(
      listing.records.ask, listing.records.query, [&](const pb::RegistryRow& row) -> Result<> {
        if (doomed.size() == most)
          return fail("the parameters match more associations than the {} that this path removes", most);
        doomed.push_back(row.entry().association());
        return {};
      }));
  ALLOT_TRY(refuse_bystanders(listing.records.ask, doomed));
  // A user's default can go only after their others, and an account only after its users' defaults.
  std::ranges::stable_sort(
      doomed, {}, [](const pb::Association& it) { return std::pair(!it.has_user(), it.is_default()); });
  pb::RegistryChange change;
  Lines names;
  for (const pb::Association& association : doomed) {
    *change.add_edits() = accounts::removal_of(association);
    names.push_back(model::association_text(association));
  }
  ALLOT_ASSIGN(const Outcome outcome, carry_out(exchange, std::move(change)));
  return send_reply(exchange, kRemovedPlaces, names, outcome.warnings);
}

Result<> use_sacctmgr(Exchange& /*exchange*/) {
  return fail(Fault::not_supported, "over HTTP. sacctmgr can do this");
}
Result<> has_no_instances(Exchange& /*exchange*/) {
  return fail(Fault::not_supported, "Allot records no cloud instances");
}
Result<> has_no_daemon(Exchange& /*exchange*/) {
  return fail(Fault::not_supported, "there is no database daemon to count for; see /slurm/v0.0.44/diag");
}
Result<> keeps_history(Exchange& /*exchange*/) {
  return fail(Fault::not_supported, "a job's history cannot be edited");
}
Result<> configures_tres(Exchange& /*exchange*/) {
  return fail(Fault::not_supported, "AccountingStorageTRES declares resources");
}

constexpr Route kChangeRoutes[] = {
    {"POST",
     "/slurmdb/v0.0.44/accounts_association/",
     [](Exchange& it) { return post_addition(it, pb::ENTITY_ACCOUNT, kAddedAccounts); },
     "slurmdb_v0044_post_accounts_association",
     "Add accounts, with their associations",
     {},
     &accounts::kAccountsAddition,
     &kAddedAccounts},
    {"POST",
     "/slurmdb/v0.0.44/users_association/",
     [](Exchange& it) { return post_addition(it, pb::ENTITY_USER, kAddedUsers); },
     "slurmdb_v0044_post_users_association",
     "Add users to accounts",
     {},
     &accounts::kUsersAddition,
     &kAddedUsers},
    {"POST",
     "/slurmdb/v0.0.44/accounts/",
     [](Exchange& it) { return post_records(it, pb::ENTITY_ACCOUNT); },
     "slurmdb_v0044_post_accounts",
     "Add or change accounts",
     {},
     &accounts::kAccountsReply,
     &api::kEnvelope},
    {"POST",
     "/slurmdb/v0.0.44/associations/",
     [](Exchange& it) { return post_records(it, pb::ENTITY_ASSOCIATION); },
     "slurmdb_v0044_post_associations",
     "Add or change associations",
     {},
     &accounts::kAssociationsReply,
     &api::kEnvelope},
    {"POST",
     "/slurmdb/v0.0.44/qos/",
     [](Exchange& it) { return post_records(it, pb::ENTITY_QOS); },
     "slurmdb_v0044_post_qos",
     "Add or change QOS",
     {},
     &accounts::kQosReply,
     &api::kEnvelope},
    {"POST",
     "/slurmdb/v0.0.44/users/",
     [](Exchange& it) { return post_records(it, pb::ENTITY_USER); },
     "slurmdb_v0044_post_users",
     "Add users, or change their levels and defaults",
     {},
     &accounts::kUsersReply,
     &api::kEnvelope},
    {"DELETE",
     "/slurmdb/v0.0.44/account/{account_name}",
     [](Exchange& it) { return delete_named(it, pb::ENTITY_ACCOUNT, "account_name", &kRemovedAccounts); },
     "slurmdb_v0044_delete_account",
     "Remove an account, and all that is under it",
     {},
     nullptr,
     &kRemovedAccounts},
    {"DELETE",
     "/slurmdb/v0.0.44/qos/{qos}",
     [](Exchange& it) { return delete_named(it, pb::ENTITY_QOS, "qos", &kRemovedQos); },
     "slurmdb_v0044_delete_single_qos",
     "Remove a QOS",
     {},
     nullptr,
     &kRemovedQos},
    {"DELETE",
     "/slurmdb/v0.0.44/user/{name}",
     [](Exchange& it) { return delete_named(it, pb::ENTITY_USER, "name", nullptr); },
     "slurmdb_v0044_delete_user",
     "Remove a user",
     {},
     nullptr,
     &api::kEnvelope},
    {"DELETE", "/slurmdb/v0.0.44/association/", [](Exchange& it) { return delete_associations(it, 1); },
     "slurmdb_v0044_delete_association", "Remove the one association that matches", kAssociationParameters,
     nullptr, &kRemovedPlaces},
    {"DELETE", "/slurmdb/v0.0.44/associations/",
     [](Exchange& it) { return delete_associations(it, accounts::kMostRecordsInARequest); },
     "slurmdb_v0044_delete_associations", "Remove all that match", kAssociationParameters, nullptr,
     &kRemovedPlaces},

    {"GET", "/slurmdb/v0.0.44/config", use_sacctmgr},
    {"POST", "/slurmdb/v0.0.44/config", use_sacctmgr},
    {"POST", "/slurmdb/v0.0.44/clusters/", use_sacctmgr},
    {"DELETE", "/slurmdb/v0.0.44/cluster/{cluster_name}", use_sacctmgr},
    {"POST", "/slurmdb/v0.0.44/wckeys/", use_sacctmgr},
    {"DELETE", "/slurmdb/v0.0.44/wckey/{id}", use_sacctmgr},
    {"GET", "/slurmdb/v0.0.44/instances/", has_no_instances},
    {"GET", "/slurmdb/v0.0.44/instance/", has_no_instances},
    {"GET", "/slurmdb/v0.0.44/diag/", has_no_daemon},
    {"POST", "/slurmdb/v0.0.44/jobs/", keeps_history},
    {"POST", "/slurmdb/v0.0.44/job/{job_id}", keeps_history},
    {"POST", "/slurmdb/v0.0.44/tres/", configures_tres},
};

}  // namespace

Routes change_routes() { return kChangeRoutes; }

}  // namespace allot::web::slurmdb
