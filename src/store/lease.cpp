#include "store/lease.h"

#include "store/postgres_schema.h"

namespace allot::store {
namespace {

// In a statement's conditions, this spares its commit the wait for a disk. Such a change is seen at once.
constexpr std::string_view kUnsynced = "set_config('synchronous_commit', 'off', true) IS NOT NULL";

sql::Server impatient(sql::Server server, Duration patience) {
  server.patience = patience;
  server.greeting += fmt::format("SET statement_timeout = {};", patience.count());
  return server;
}

}  // namespace

Lease::Lease(Terms terms, sql::Server server)
    : terms_(std::move(terms)),
      server_(std::move(server)),
      database_(sql::open_postgres(impatient(server_, terms_.time), sql::Access::write)) {}

Result<Lease> Lease::make(Terms terms) {
  ALLOT_ASSIGN(sql::Server server, select_cluster({.uri = terms.uri}, terms.cluster));
  return Lease(std::move(terms), std::move(server));
}

Location Lease::location(std::string directory, std::stop_token stop) {
  Location location(std::move(directory));
  sql::Server& server = location.server.emplace(sql::pinned_server(database_));
  server.greeting = server_.greeting;
  server.patience = server_.patience;
  server.stop = std::move(stop);
  location.epoch = epoch_;
  return location;
}

Result<Lease::Sighting> Lease::look(std::size_t agents) {
  if (terms_.is_local) ALLOT_TRY(check_is_for_trials());
  if (!is_founded_) {
    sql::Database patient = sql::open_postgres(server_, sql::Access::write);
    ALLOT_TRY(found_cluster(patient, terms_.cluster));
    is_founded_ = true;
  }
  if (Clock::now() >= next_presence_) {
    ALLOT_TRY(database_.run(fmt::format(R"(
        INSERT INTO allot.controllers SELECT ?1, ?2, ?4, now() + ?3 * INTERVAL '1 ms' WHERE {}
        ON CONFLICT (cluster, name) DO UPDATE SET agents = excluded.agents, expires = excluded.expires)",
                                        kUnsynced),
                            {terms_.cluster, terms_.controller, terms_.time.count(), agents}));
    next_presence_ = Clock::now() + terms_.time / 4;
  }
  return try_to_take();
}

// Trying a site's files on one machine must not put its queue, or its accounts, in that machine's hands.
Result<> Lease::check_is_for_trials() {
  ALLOT_ASSIGN(const bool is_in_use,
               database_.integer("SELECT count(*) FROM pg_namespace WHERE nspname = 'allot'"));
  if (!is_in_use) return {};
  ALLOT_ASSIGN(const bool is_in_service,
               database_.integer("SELECT count(*) FROM allot.clusters WHERE is_in_service"));
  return is_in_service
             ? fail("the database serves a real cluster, so a local one may not use it; change StateStore")
             : Result<>();
}

Result<Lease::Sighting> Lease::try_to_take() {
  ALLOT_ASSIGN(sql::Statement select, database_.prepare(R"(
      SELECT epoch, beat, leader, successor, EXISTS (SELECT 1 FROM pg_stat_activity WHERE pid = backend)
      FROM allot.clusters WHERE name = ?)"));
  sql::Rows row = select.query({terms_.cluster});
  if (!row.next()) {
    ALLOT_TRY(row.status());
    is_founded_ = false;
    return fail("cluster {} has been removed from the database", terms_.cluster);
  }
  const std::pair seen{Epoch{static_cast<std::uint64_t>(row.integer(0))}, row.integer(1)};
  if (std::exchange(last_seen_, seen) != seen) unchanged_since_ = Clock::now();

  const std::string successor(row.bytes(3));
  const bool is_promised = !successor.empty() && successor != terms_.controller;
  const bool is_vacant = row.integer(4) == 0 || seen.first == epoch_;
  const bool has_lapsed = Clock::now() - unchanged_since_ >= terms_.time;
  Sighting others{is_promised ? successor : std::string(row.bytes(2))};
  if (!has_lapsed && (is_promised || !is_vacant)) return others;

  ALLOT_ASSIGN(const bool has_won, claim(seen.first, seen.second));
  if (!has_won) return try_to_take();
  ALLOT_TRY(evict_writers());
  return Sighting{terms_.controller, true};
}

// This commit waits for the synchronous standby, which then has all that came before it too.
Result<bool> Lease::claim(Epoch seen, std::int64_t beat) {
  ALLOT_TRY(check_format(database_, terms_.cluster));
  ALLOT_ASSIGN(const std::uint64_t epoch,
               database_.integer(
                   R"(
      UPDATE allot.clusters
      SET epoch = epoch + 1, beat = 0, leader = ?4, backend = pg_backend_pid(), successor = NULL, port = ?5,
          expires = now() + ?6 * INTERVAL '1 ms', is_in_service = is_in_service OR ?7 = 0, format = ?8
      WHERE name = ?1 AND epoch = ?2 AND beat = ?3 RETURNING epoch)",
                   {terms_.cluster, raw(seen), beat, terms_.controller, terms_.port, terms_.time.count(),
                    terms_.is_local, kPostgresFormat}));
  if (epoch != 0) epoch_ = Epoch{epoch};
  return epoch != 0;
}

// The lock can be had only when the last of them has gone, and its transaction with it.
Result<> Lease::evict_writers() {
  return database_.execute(fmt::format(R"(
      SELECT pg_terminate_backend(pid) FROM pg_locks
      WHERE locktype = 'advisory' AND classid = {0} AND objid = (SELECT allot.require_epoch({1}))
        AND objsubid = 2 AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
      SELECT pg_advisory_xact_lock({0}, allot.require_epoch({1}));)",
                                       kWritersLock, raw(epoch_)));
}

Result<Lease::Roll> Lease::renew(bool is_private) {
  ALLOT_ASSIGN(const bool is_held,
               database_.integer(fmt::format(R"(
      UPDATE allot.clusters SET beat = beat + 1, expires = now() + ?3 * INTERVAL '1 ms', is_private = ?4 <> 0
      WHERE name = ?1 AND epoch = ?2 AND {} RETURNING 1)",
                                             kUnsynced),
                                 {terms_.cluster, raw(epoch_), terms_.time.count(), is_private}));
  if (!is_held) return fail("another controller has taken the lease");
  return call_roll();
}

Result<Lease::Roll> Lease::call_roll() {
  Roll roll;
  ALLOT_ASSIGN(
      sql::Statement standbys,
      database_.prepare(
          "SELECT name, agents FROM allot.controllers WHERE cluster = ? AND name <> ? AND expires > now()"));
  sql::Rows names = standbys.query({terms_.cluster, terms_.controller});
  while (names.next())
    roll.standbys.push_back({std::string(names.bytes(0)), static_cast<std::size_t>(names.integer(1))});
  ALLOT_TRY(names.status());

  ALLOT_ASSIGN(sql::Statement siblings, database_.prepare(R"(
      SELECT name, CASE WHEN expires > now() THEN leader END, port, epoch, is_private
      FROM allot.clusters WHERE name <> ? ORDER BY name)"));
  sql::Rows rows = siblings.query({terms_.cluster});
  while (rows.next()) {
    roll.siblings.push_back({std::string(rows.bytes(0)), std::string(rows.bytes(1)),
                             static_cast<std::uint16_t>(rows.integer(2)),
                             Epoch{static_cast<std::uint64_t>(rows.integer(3))}, rows.integer(4) != 0});
  }
  ALLOT_TRY(rows.status());
  return roll;
}

Result<> Lease::resign(const std::string& successor) {
  return database_.run(fmt::format(R"(
      UPDATE allot.clusters SET beat = beat + 1, backend = NULL, expires = NULL, successor = nullif(?3, '')
      WHERE name = ?1 AND epoch = ?2 AND {})",
                                   kUnsynced),
                       {terms_.cluster, raw(epoch_), successor});
}

}  // namespace allot::store
