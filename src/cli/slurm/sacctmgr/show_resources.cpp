// Pools of remote licences, or with WithClusters, the shares of them.

#include "cli/slurm/sacctmgr/listings.h"
#include "cli/slurm/sacctmgr/table.h"
#include "model/licenses/pool.h"

namespace allot::cli::sacctmgr {
namespace {

struct PoolRow {
  const pb::LicensePool* pool = nullptr;
  const pb::LicensePool::Share* share = nullptr;
};
using Shown = const PoolRow&;

constexpr Column<PoolRow> kPoolColumns[] = {
    {"Alloc.ated|PercentU.sed", "Allocated", 9,
     [](Shown row) { return std::to_string(model::allocated_of(*row.pool)); }},
    {"Allow.ed|PercentA.llowed", "Allowed", 8,
     [](Shown row) { return row.share == nullptr ? std::string() : std::to_string(row.share->allowed()); }},
    {"Cl.usters", "Cluster", 10,
     [](Shown row) { return row.share == nullptr ? std::string() : row.share->cluster(); }},
    {"Cou.nt", "Count", 6, [](Shown row) { return std::to_string(row.pool->count()); }},
    {"D.escription", "Descr", 20, [](Shown row) { return row.pool->description(); }},
    {"F.lags", "Flags", 20, [](Shown row) { return model::flags_text(*row.pool); }},
    {"ID", "ID", 6, [](Shown row) { return std::to_string(row.pool->id()); }},
    {"L.astConsumed", "LastConsumed", 12,
     [](Shown row) { return std::to_string(row.pool->last_consumed()); }},
    {"N.ame", "Name", 10, [](Shown row) { return row.pool->name(); }},
    {"S.erver", "Server", 10, [](Shown row) { return row.pool->server(); }},
    {"ServerT.ype", "ServerType", 10, [](Shown row) { return row.pool->server_type(); }},
    {"T.ype", "Type", 8, [](Shown /*row*/) { return std::string("License"); }},
};

}  // namespace

Result<> show_resources(Session& session, const Listing& listing) {
  ALLOT_ASSIGN(const std::vector<pb::RegistryRow> found, session.fetch(listing.query));
  std::set<std::string> clusters;
  for (const pb::Setting& condition : listing.query.where()) {
    ALLOT_ASSIGN(const auto clause, model::read_clause(pb::ENTITY_RESOURCE, model::KeyUse::find, condition));
    if (clause.meaning != model::Key::cluster) continue;
    for (const std::string_view name : split_list(condition.value())) clusters.insert(to_lower(name));
  }
  const bool by_share = listing.has(Switch::with_clusters) || !clusters.empty();
  std::vector<PoolRow> rows;
  for (const pb::RegistryRow& each : found) {
    const pb::LicensePool& pool = each.entry().pool();
    if (!by_share) rows.push_back({&pool});
    for (const pb::LicensePool::Share& share : pool.shares()) {
      if (by_share && (clusters.empty() || clusters.contains(share.cluster())))
        rows.push_back({&pool, &share});
    }
  }
  std::ranges::stable_sort(rows, {}, [](Shown row) { return row.pool->id(); });
  const std::string usual = fmt::format("Name,Server,Type,Count,LastConsumed,Allocated,ServerType,{}Flags",
                                        by_share ? "Cluster,Allowed," : "");
  return print_table<PoolRow>(session, format_or(listing, usual), kPoolColumns, rows);
}

}  // namespace allot::cli::sacctmgr
