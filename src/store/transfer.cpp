#include "store/transfer.h"

#include <filesystem>

#include "store/commit_codec.h"
#include "store/commons.h"
#include "store/directory.h"
#include "store/postgres_schema.h"
#include "store/schema.h"
#include "store/sqlite.h"
#include "store/state_copy.h"
#include "store/table_copy.h"

namespace allot::store {
namespace {

constexpr std::string_view kStateTables[] = {"commits", "records", "checkpoint"};
constexpr std::string_view kHistoryTables[] = {"submissions",   "attempts",     "steps",        "progress",
                                               "usage_groups",  "totals",       "extra_totals", "hourly_load",
                                               "hourly_demand", "transactions", "accounts",     "inventories",
                                               "node_events",   "reservations"};

// State and history. On PostgreSQL the two are one connection, and so one transaction.
class Side {
 public:
  static Result<Side> on_sqlite(const std::string& directory, sql::Access access) {
    ALLOT_ASSIGN(sql::Database state, open_state(directory, access));
    ALLOT_ASSIGN(sql::Database history, open_history(directory, access));
    return Side(std::move(state), std::move(history));
  }

  static Result<Side> on_postgres(const Home& home, sql::Access access) {
    ALLOT_ASSIGN(sql::Server server, select_cluster({.uri = home.uri}, home.cluster));
    sql::Database database = sql::open_postgres(std::move(server), access);
    ALLOT_TRY(access == sql::Access::write ? found_cluster(database, home.cluster)
                                           : check_format(database, home.cluster));
    return Side(std::move(database), std::nullopt);
  }

  sql::Database& state() { return state_; }
  sql::Database& history() { return history_ ? *history_ : state_; }

  // History commits first, so that a copy that was cut short has no state.
  Result<> transact(const std::function<Result<>()>& work) {
    return state_.transact([&] { return history_ ? history_->transact(work) : work(); });
  }

 private:
  Side(sql::Database state, std::optional<sql::Database> history)
      : state_(std::move(state)), history_(std::move(history)) {}

  sql::Database state_;
  std::optional<sql::Database> history_;
};

bool has_state_file(const std::string& directory) {
  std::error_code unknown;
  return std::filesystem::exists(directory + "/state.db", unknown);
}

// It also fixes the moment that each of the source's transactions sees: history's first, since the log keeps
// what history lacks.
Result<> check_source(Side& source, const std::string& cluster) {
  ALLOT_ASSIGN(const std::int64_t cursor, source.history().integer("SELECT cursor FROM progress"));
  ALLOT_ASSIGN(const std::int64_t last, last_commit_in(source.state()));
  if (last == 0) return fail("there is no state to copy");
  if (cursor > last) return fail("its history has reached commit {}, but its state ends at {}", cursor, last);
  ALLOT_ASSIGN(sql::Statement select, source.state().prepare("SELECT body FROM commits WHERE number = ?"));
  sql::Rows newest = select.query({last});
  if (!newest.next()) return newest.status();
  pb::Commit commit;
  ALLOT_TRY(decode_commit(newest.bytes(0), commit));
  if (commit.cluster() == cluster || cluster.empty()) return {};
  return fail("it is of cluster {:.80}, and the configuration is of {}", commit.cluster(), cluster);
}

Result<> check_is_empty(Side& target) {
  ALLOT_ASSIGN(const std::int64_t last, last_commit_in(target.state()));
  ALLOT_ASSIGN(const std::int64_t cursor, target.history().integer("SELECT cursor FROM progress"));
  if (last == 0 && cursor == 0) return {};
  return fail("{}, and nothing is overwritten", target.state().is_sqlite()
                                                    ? "the folder to be filled has a cluster's state already"
                                                    : "the database has this cluster's state already");
}

// Keeps controllers out until the transaction ends. One that takes the lease meanwhile ends the transaction.
Result<> lock_cluster(sql::Database& database, const std::string& cluster) {
  ALLOT_ASSIGN(const bool is_ours,
               database.integer(
                   fmt::format("SELECT pg_try_advisory_xact_lock({}, id) FROM allot.clusters WHERE name = ?",
                               kWritersLock),
                   {cluster}));
  return is_ours ? Result<>() : fail("a controller of {} is running", cluster);
}

// The lease goes on from the state's epoch, so that agents obey the next leader.
Result<> settle_in(sql::Database& database, const std::string& cluster, const StateCopy& state) {
  pb::Counters counters;
  const auto stored = state.records().lower_bound({pb::Change::COUNTERS, 0});
  if (stored == state.records().end() || stored->first.first != pb::Change::COUNTERS ||
      !counters.ParseFromString(stored->second))
    return fail("the state's counters are missing or damaged");
  ALLOT_TRY(Commons::footing_in(database, {}, {counters.registry_origin(), counters.registry_cursor()}));
  return database.run("UPDATE allot.clusters SET epoch = greatest(epoch, ?), format = ? WHERE name = ?",
                      {counters.epoch(), kPostgresFormat, cluster});
}

Result<> copy_side(Side& source, Side& target, const std::string& cluster, Manifest& manifest) {
  ALLOT_TRY(check_source(source, cluster));
  if (!target.state().is_sqlite()) ALLOT_TRY(lock_cluster(target.state(), cluster));
  ALLOT_TRY(check_is_empty(target));
  for (const std::string_view table : kStateTables) {
    ALLOT_ASSIGN(const std::int64_t rows, copy_table(source.state(), target.state(), table));
    manifest.rows += rows;
  }
  StateCopy queue;
  ALLOT_TRY(queue.follow(target.state()));
  if (!target.state().is_sqlite()) ALLOT_TRY(settle_in(target.state(), cluster, queue));
  manifest.queued_jobs = std::distance(queue.records().lower_bound({pb::Change::JOB, 0}),
                                       queue.records().upper_bound({pb::Change::JOB, UINT64_MAX}));
  ALLOT_ASSIGN(manifest.last_commit, last_commit_in(target.state()));
  for (const std::string_view table : kHistoryTables) {
    ALLOT_ASSIGN(const std::int64_t rows, copy_table(source.history(), target.history(), table));
    manifest.rows += rows;
    if (table == "attempts") manifest.past_attempts = rows;
  }
  return {};
}

// `cluster` is empty if any will do.
Result<Manifest> transfer(Side& source, Side& target, const std::string& cluster) {
  Manifest manifest;
  ALLOT_TRY(target.transact(
      [&] { return source.transact([&] { return copy_side(source, target, cluster, manifest); }); }));
  ALLOT_TRY(sql::checkpoint(target.state()));
  ALLOT_TRY(sql::checkpoint(target.history()));
  return manifest;
}

Result<Manifest> transfer_to_folder(Side& source, const std::string& folder) {
  ALLOT_ASSIGN(const Fd lock, claim_directory(folder));
  ALLOT_ASSIGN(Side target, Side::on_sqlite(folder, sql::Access::write));
  return transfer(source, target, {});
}

// One of an earlier release is migrated where it is, as a controller would do.
Result<Side> open_backup(const std::string& folder) {
  ALLOT_ASSIGN(Side backup, Side::on_sqlite(folder, sql::Access::read));
  ALLOT_ASSIGN(const std::int64_t version, backup.history().integer("PRAGMA user_version"));
  if (version == newest_history_version()) return backup;
  return Side::on_sqlite(folder, sql::Access::write);
}

}  // namespace

Result<Manifest> back_up(const Home& home, const std::string& folder) {
  ALLOT_ASSIGN(Side source, home.uri.empty() ? Side::on_sqlite(home.directory, sql::Access::read)
                                             : Side::on_postgres(home, sql::Access::read));
  return transfer_to_folder(source, folder);
}

Result<Manifest> restore(const std::string& folder, const Home& home) {
  if (!has_state_file(folder)) return fail("it is neither a backup nor a state folder: it has no state.db");
  ALLOT_ASSIGN(const Fd lock, claim_directory(folder));
  ALLOT_ASSIGN(Side source, open_backup(folder));
  if (home.uri.empty()) return transfer_to_folder(source, home.directory);
  ALLOT_ASSIGN(Side target, Side::on_postgres(home, sql::Access::write));
  return transfer(source, target, home.cluster);
}

Result<> check_nothing_is_left_behind(const Location& location, bool is_first_controller) {
  if (is_first_controller && !has_state_file(location.directory)) return {};
  sql::Database database = connect_to(location, sql::Access::read);
  ALLOT_ASSIGN(const std::int64_t last, last_commit_in(database));
  if (last > 0) return {};
  if (!is_first_controller)
    return fail("the cluster is new to the database, so its first SlurmctldHost must begin it");
  return fail(
      "the database has no state for this cluster, and {0} has; stop the controllers and run `allot restore "
      "{0}`, or "
      "move that folder away to start afresh",
      location.directory);
}

}  // namespace allot::store
