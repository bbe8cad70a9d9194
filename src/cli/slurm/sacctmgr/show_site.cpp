// What `show` tells of the site rather than of the registry.

#include <algorithm>

#include "api/accounts/records.h"
#include "base/timestamp.h"
#include "base/version.h"
#include "cli/slurm/sacctmgr/columns.h"
#include "cli/slurm/sacctmgr/json.h"
#include "cli/slurm/sacctmgr/listings.h"
#include "cli/terminal.h"
#include "model/retention.h"

namespace allot::cli::sacctmgr {
namespace {

using TresRow = api::accounts::Tres;

constexpr Column<TresRow> kTresColumns[] = {
    {"I.D", "ID", 6, [](const TresRow& row) { return std::to_string(row.id); }},
    {"N.ame", "Name", 15,
     [](const TresRow& row) {
       return row.name.find('/') == std::string::npos ? "" : row.name.substr(row.name.find('/') + 1);
     }},
    {"T.ype", "Type", 8, [](const TresRow& row) { return row.name.substr(0, row.name.find('/')); }},
};

bool bears_on_accounts(std::string_view key) {
  return key.starts_with("AccountingSto") || model::spells(
                                                 "AllowNoDefAcct|AllResourcesAbsolute|ClusterName|DefaultQOS|"
                                                 "DisableCoordDBD|Parameters|PrivateData|TrackWCKey",
                                                 key);
}

}  // namespace

Result<> show_configuration(Session& session, Arguments words) {
  if (!words.empty()) return fail("Unknown condition: {}", words[0]);
  ALLOT_ASSIGN(const pb::Reply reply, session.ask_about_cluster());
  session.print(fmt::format("Configuration data as of {}\n", format_timestamp(wall_clock())));
  const auto print_setting = [&](std::string_view key, std::string_view value) {
    session.print(printable(fmt::format("{:<22} = {}", key, value)) + '\n');
  };
  for (const pb::Setting& setting : reply.cluster_view().settings()) {
    if (bears_on_accounts(setting.key()) || model::is_archive_setting(setting.key()))
      print_setting(setting.key(), setting.value());
  }
  print_setting("SLURM_VERSION", kSlurmVersion);
  return {};
}

// A cluster is in no federation.
Result<> show_federations(Session& session, Arguments words) {
  const Listing listing = read_listing(pb::ENTITY_CLUSTER, words);
  const QosIds none;
  const auto find = [&](std::string_view name) { return find_registry_column(name, listing, none); };
  return print_rows<Line>(session, format_or(listing, "Federation,Cluster,ID%2,Features,FedState"), find, {});
}

// History follows the controller's own commits, so it cannot think that a job runs which has ended.
Result<> show_runaway_jobs(Session& session, Arguments /*words*/) {
  ALLOT_ASSIGN(const pb::Reply reply, session.ask_about_cluster());
  session.print(fmt::format("Runaway Jobs: No runaway jobs found on cluster {}\n", reply.cluster()));
  return {};
}

Result<> show_tres(Session& session, Arguments words) {
  const Listing listing = read_listing(pb::ENTITY_ASSOCIATION, words);
  ALLOT_ASSIGN(const api::accounts::TresCatalog tres, api::accounts::ask_for_tres(session.ask));
  std::vector<TresRow> rows = tres.all();
  ALLOT_TRY(narrow_by_columns<TresRow>(rows, kTresColumns, listing));
  if (session.modes.json) return print_json(session, api::accounts::kTresReply, rows);
  return print_table<TresRow>(session, format_or(listing, "Type,Name,ID"), kTresColumns, rows);
}

}  // namespace allot::cli::sacctmgr
