// The listings of accounts, associations, clusters, QOS, users and wckeys.

#include <algorithm>

#include "api/accounts/clusters.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/slurm/sacctmgr/columns.h"
#include "cli/slurm/sacctmgr/json.h"
#include "cli/slurm/sacctmgr/listings.h"

namespace allot::cli::sacctmgr {
namespace {

using Rows = std::vector<pb::RegistryRow>;

constexpr std::string_view kAssociationLimits =
    "Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,MaxJobs,MaxTRES,MaxTRESPerNode,MaxSubmit,"
    "MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins";
constexpr std::string_view kAccountPlaces =
    "Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMem,GrpSubmit,GrpWall,GrpCPUMins,"
    "MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS";
constexpr std::string_view kUserPlaces =
    "Cluster,Account,Partition,Share,Priority,MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,"
    "DefaultQOS";
constexpr std::string_view kClusterLimits =
    "Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,MaxSubmit,MaxWall,QOS,DefaultQOS";
constexpr std::string_view kQosFormat =
    "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags%40,UsageThreshold,UsageFactor,"
    "GrpTRES,"
    "GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,"
    "MaxTRESPU,"
    "MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxTRESRunMinsPA,MaxTRESRunMinsPU,MaxJobsPA,MaxSubmitPA,MinTRES";

std::string columns_if(bool are_wanted, std::string_view columns) {
  return are_wanted ? fmt::format(",{}", columns) : "";
}

bool asks_for(const Listing& listing, std::string_view spellings) {
  return std::ranges::any_of(split_list(listing.format), [&](std::string_view item) {
    return model::spells(spellings, item.substr(0, item.find('%')));
  });
}

Result<> print_lines(Session& session, const Listing& listing, const std::string& usual_format,
                     const std::vector<Line>& lines) {
  QosIds ids;
  if (asks_for(listing, kRawQosColumn)) {
    ALLOT_ASSIGN(const Rows all, session.fetch(read_listing(pb::ENTITY_QOS, {}).query));
    for (const pb::RegistryRow& row : all) ids[row.entry().qos().name()] = row.entry().qos().id();
  }
  const auto find = [&](std::string_view name) { return find_registry_column(name, listing, ids); };
  return print_rows<Line>(session, format_or(listing, usual_format), find, lines);
}

bool wants_what_is_set(const Listing& listing) {
  return listing.has(Switch::without_parent_limits) || listing.has(Switch::without_parent_info) ||
         listing.has(Switch::with_raw_qos);
}

// Each account comes before its users, and they before its subaccounts.
Result<Rows> fetch_associations(Session& session, const Listing& listing, pb::RegistryQuery query) {
  query.set_entity(pb::ENTITY_ASSOCIATION);
  query.set_as_set(wants_what_is_set(listing));
  ALLOT_ASSIGN(Rows rows, session.fetch(std::move(query)));
  std::map<std::string, pb::RegistryRow*> by_path;
  for (pb::RegistryRow& row : rows) {
    const pb::Association& association = row.entry().association();
    std::string path = association.cluster();
    for (const std::string& account : row.lineage()) path += '\2' + account;
    path += association.has_user() ? '\1' + association.user() + '\1' + association.partition()
                                   : '\2' + association.account();
    by_path[std::move(path)] = &row;
  }
  Rows sorted;
  sorted.reserve(rows.size());
  for (const auto& [path, row] : by_path) sorted.push_back(std::move(*row));
  return sorted;
}

// The conditions of a listing of accounts or users, for their associations.
struct PlaceQuery {
  pb::RegistryQuery query;
  bool narrows = false;
};

Result<PlaceQuery> place_query(const Listing& listing, model::Key own) {
  PlaceQuery places;
  for (const pb::Setting& setting : listing.query.where()) {
    ALLOT_ASSIGN(const auto clause, model::read_clause(listing.query.entity(), model::KeyUse::find, setting));
    pb::Setting same = setting;
    if (clause.meaning == own) same.set_key(own == model::Key::user ? "User" : "Account");
    if (!model::read_clause(pb::ENTITY_ASSOCIATION, model::KeyUse::find, same)) continue;
    places.narrows |= clause.meaning != own;
    *places.query.add_where() = std::move(same);
  }
  return places;
}

// With WithAssoc, conditions on associations choose which are shown beside each record. Without it, they
// choose the records.
Result<> show_joined(Session& session, const Listing& listing, model::Key own,
                     const std::string& usual_format) {
  const bool joins = listing.has(Switch::with_associations);
  ALLOT_ASSIGN(const PlaceQuery wanted, place_query(listing, own));
  ALLOT_ASSIGN(const Rows records, session.fetch(listing.query));
  Rows places;
  if (joins || wanted.narrows) {
    ALLOT_ASSIGN(places, fetch_associations(session, listing, wanted.query));
  }
  std::map<std::string_view, std::vector<const pb::RegistryRow*>> places_of;
  for (const pb::RegistryRow& place : places) {
    const pb::Association& association = place.entry().association();
    places_of[own == model::Key::user ? association.user() : association.account()].push_back(&place);
  }
  std::vector<Line> lines;
  for (const pb::RegistryRow& record : records) {
    const auto& its =
        places_of[own == model::Key::user ? record.entry().member().name() : record.entry().account().name()];
    if (joins ? its.empty() : !wanted.narrows || !its.empty()) lines.push_back({&record});
    if (!joins) continue;
    for (const pb::RegistryRow* place : its) lines.push_back({&record, place});
  }
  return print_lines(session, listing, usual_format, lines);
}

// By the names of their clusters.
Result<std::map<std::string, Controller>> find_leaders(Session& session, const Listing& listing) {
  ALLOT_ASSIGN(const pb::Reply reply, session.ask_about_cluster());
  std::map<std::string, Controller> controllers;
  for (const auto& [cluster, leader] : api::accounts::leaders_in(reply)) {
    Controller& controller = controllers[cluster] = {leader.host, leader.port};
    if (!asks_for(listing, kNodeColumns)) continue;
    ALLOT_ASSIGN(api::accounts::Machine machine, api::accounts::ask_for_machine(session.ask, leader));
    controller.tres = fmt::format("cpu={},mem={},node={}", machine.tres["cpu"],
                                  format_memory(Mebibytes{machine.tres["mem"]}), machine.nodes.size());
    controller.nodes = std::move(machine.nodes);
  }
  return controllers;
}

// In the order in which they were added.
Result<> show_alone(Session& session, const Listing& listing, const std::string& usual_format) {
  ALLOT_ASSIGN(const Rows records, session.fetch(listing.query));
  std::vector<Line> lines;
  for (const pb::RegistryRow& record : records) lines.push_back({&record});
  std::ranges::sort(lines, {},
                    [](const Line& line) { return line.entry().qos().id() + line.entry().wckey().id(); });
  return print_lines(session, listing, usual_format, lines);
}

}  // namespace

Result<> show_as_json(Session& session, const Listing& listing) {
  namespace accounts = api::accounts;
  const pb::Entity entity = listing.query.entity();
  const api::Shape<accounts::Records>* shape = accounts::reply_for(entity);
  if (shape == nullptr) return refuse_json("show resource");
  accounts::Records records{.ask = session.ask,
                            .query = listing.query,
                            .with_associations = listing.has(Switch::with_associations),
                            .with_coordinators = listing.has(Switch::with_coordinators),
                            .with_wckeys = true,
                            .without_parent = listing.has(Switch::without_parent_info)};
  records.query.set_as_set(wants_what_is_set(listing));
  if (entity == pb::ENTITY_ACCOUNT || entity == pb::ENTITY_USER) {
    ALLOT_ASSIGN(const PlaceQuery wanted,
                 place_query(listing, entity == pb::ENTITY_USER ? model::Key::user : model::Key::account));
    records.places = wanted.query;
    records.needs_a_place = wanted.narrows && !records.with_associations;
  }
  return print_json(session, *shape, records);
}

Result<> show_accounts(Session& session, const Listing& listing) {
  return show_joined(session, listing, model::Key::account,
                     "Account,Description,Organization" +
                         columns_if(listing.has(Switch::with_associations), kAccountPlaces) +
                         columns_if(listing.has(Switch::with_coordinators), "Coordinators"));
}

Result<> show_users(Session& session, const Listing& listing) {
  if (listing.format.empty())
    ALLOT_TRY(session.fetch(read_listing(pb::ENTITY_CLUSTER, {}).query));  // For tracks_wckeys.
  return show_joined(session, listing, model::Key::user,
                     "User,DefaultAccount" + columns_if(session.tracks_wckeys, "DefaultWCKey") +
                         ",AdminLevel" + columns_if(listing.has(Switch::with_coordinators), "Coordinators") +
                         columns_if(listing.has(Switch::with_associations), kUserPlaces));
}

Result<> show_associations(Session& session, const Listing& listing) {
  ALLOT_ASSIGN(Rows places, fetch_associations(session, listing, listing.query));
  int top = INT32_MAX;
  for (const pb::RegistryRow& place : places) top = std::min(top, place.lineage_size());
  std::vector<Line> lines;
  for (pb::RegistryRow& place : places) {
    lines.push_back(
        {.place = &place,
         .indent = listing.has(Switch::tree) ? static_cast<std::size_t>(place.lineage_size() - top) : 0});
    if (!listing.has(Switch::without_parent_info)) continue;
    place.clear_lineage();
    place.mutable_entry()->mutable_association()->clear_parent_id();
  }
  return print_lines(
      session, listing,
      "Cluster,Account,User,Partition" + columns_if(!listing.has(Switch::without_limits), kAssociationLimits),
      lines);
}

Result<> show_clusters(Session& session, const Listing& listing) {
  ALLOT_ASSIGN(const Rows clusters, session.fetch(listing.query));
  const std::vector<std::string> root_words{"Account=root", "User="};
  ALLOT_ASSIGN(const Rows roots,
               fetch_associations(session, listing, read_listing(pb::ENTITY_ASSOCIATION, root_words).query));
  ALLOT_ASSIGN(const auto leaders, find_leaders(session, listing));
  std::vector<Line> lines;
  for (const pb::RegistryRow& row : clusters) {
    const auto leader = leaders.find(row.entry().cluster().name());
    Line& line = lines.emplace_back(
        Line{.record = &row, .controller = leader == leaders.end() ? nullptr : &leader->second});
    for (const pb::RegistryRow& root : roots) {
      if (root.entry().association().cluster() == row.entry().cluster().name()) line.place = &root;
    }
  }
  return print_lines(session, listing,
                     "Cluster,ControlHost,ControlPort,RPC" +
                         columns_if(!listing.has(Switch::without_limits), kClusterLimits) +
                         columns_if(listing.has(Switch::with_federation), "Federation,ID,Features,FedState"),
                     lines);
}

Result<> show_qos(Session& session, const Listing& listing) {
  return show_alone(session, listing, std::string(kQosFormat));
}

Result<> show_wckeys(Session& session, const Listing& listing) {
  return show_alone(session, listing, "WCKey,Cluster,User");
}

}  // namespace allot::cli::sacctmgr
