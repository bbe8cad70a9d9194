#include "store/postgres_schema.h"

namespace allot::store {
namespace {

constexpr std::size_t kLongestClusterName = 57;  // PostgreSQL cuts a longer name short, with its prefix.

constexpr std::string_view kSharedTables = R"(
CREATE SCHEMA allot;
CREATE TABLE allot.clusters (
  name TEXT COLLATE "C" PRIMARY KEY,
  id INTEGER GENERATED ALWAYS AS IDENTITY,
  format BIGINT NOT NULL,
  is_in_service BOOLEAN NOT NULL DEFAULT FALSE,  -- A controller that `allot up` did not start has led it.
  epoch BIGINT NOT NULL DEFAULT 0,  -- The lease begins here.
  beat BIGINT NOT NULL DEFAULT 0,
  leader TEXT,
  backend INTEGER,  -- The process that serves the leader's connection.
  successor TEXT,
  port BIGINT,  -- The rest is only for other clusters to see.
  expires TIMESTAMPTZ,
  is_private BOOLEAN NOT NULL DEFAULT TRUE
);
CREATE TABLE allot.controllers (
  cluster TEXT,
  name TEXT,
  agents BIGINT NOT NULL,  -- How many it hears from.
  expires TIMESTAMPTZ NOT NULL,
  PRIMARY KEY (cluster, name)
);
CREATE TABLE allot.registry (
  origin BIGINT NOT NULL,  -- Names this log of deeds.
  head BIGINT NOT NULL,  -- The last one's number.
  founder TEXT,  -- The cluster whose registry was the first deed...
  parent_origin BIGINT NOT NULL,  -- ...and where that stood in another log, if it came from one.
  parent_cursor BIGINT NOT NULL
);
INSERT INTO allot.registry VALUES (1 + floor(random() * 1e15), 0, NULL, 0, 0);
CREATE TABLE allot.deeds (
  number BIGINT PRIMARY KEY,
  report_of TEXT,
  body BYTEA NOT NULL  -- A Deed.
);
CREATE INDEX ON allot.deeds (report_of) WHERE report_of IS NOT NULL;
CREATE UNLOGGED TABLE allot.letters (
  cluster TEXT,
  number BIGINT GENERATED ALWAYS AS IDENTITY,
  epoch BIGINT NOT NULL,  -- Only the leader with this one opens it.
  body BYTEA NOT NULL,  -- A Letter.
  PRIMARY KEY (cluster, number)
);
CREATE FUNCTION allot.require_epoch(held BIGINT) RETURNS INTEGER LANGUAGE plpgsql AS $$
DECLARE
  lease allot.clusters;
BEGIN
  SELECT * INTO STRICT lease FROM allot.clusters WHERE name = substr(current_schema(), 7) COLLATE "C";
  IF lease.epoch <> held THEN
    RAISE 'epoch % is over: % has taken the lease, with epoch %', held, lease.leader, lease.epoch;
  END IF;
  RETURN lease.id;
END $$;
)";

// SQLite ends each index with the table's key, and queries count on that order. Sums of usage can outgrow 64
// bits, where SQLite turns to floating point unasked. No index has a column that a user fills, since
// PostgreSQL refuses an entry of over 2,700 bytes.
constexpr std::string_view kClusterTables = R"(
CREATE TABLE commits (number BIGINT PRIMARY KEY, body BYTEA NOT NULL);
ALTER TABLE commits ALTER body SET STORAGE EXTERNAL;  -- A large one is compressed already.
CREATE TABLE records (kind BIGINT, key BIGINT, value BYTEA NOT NULL, PRIMARY KEY (kind, key));
CREATE TABLE checkpoint (folded BIGINT NOT NULL);
INSERT INTO checkpoint VALUES (0);

CREATE TABLE submissions (
  submission_key BIGINT PRIMARY KEY, cluster TEXT, "user" TEXT, gid BIGINT, name TEXT COLLATE "C",
  account TEXT COLLATE "C", qos TEXT, wckey TEXT COLLATE "C", reservation TEXT, licenses TEXT,
  submission BYTEA, association_id BIGINT);
CREATE TABLE attempts (
  job_key BIGINT, attempt BIGINT, job_id BIGINT, array_id BIGINT, array_task BIGINT, submission_key BIGINT,
  uid BIGINT, partition TEXT, state TEXT, submit_ms BIGINT, eligible_ms BIGINT, start_ms BIGINT,
  end_ms BIGINT, span BIGINT, suspended_ms BIGINT, nodes TEXT, cpus BIGINT, exit_code BIGINT, signal BIGINT,
  cpu_us BIGINT, max_rss_kib BIGINT, record BYTEA, het_id BIGINT, started_qos TEXT, asked_cpus BIGINT,
  PRIMARY KEY (job_key, attempt));
CREATE INDEX by_id ON attempts (job_id, job_key, attempt);
CREATE INDEX by_array ON attempts (array_id, array_task, job_key, attempt) WHERE array_id IS NOT NULL;
CREATE INDEX by_het ON attempts (het_id, job_id, job_key, attempt) WHERE het_id IS NOT NULL;
CREATE INDEX by_time ON attempts (span, end_ms, job_key, attempt);
CREATE INDEX by_user ON attempts (uid, span, end_ms, job_key, attempt);
CREATE INDEX running ON attempts (start_ms) WHERE span = 0 AND start_ms IS NOT NULL;
CREATE TABLE steps (
  job_key BIGINT, attempt BIGINT, step BIGINT, name TEXT, state TEXT, start_ms BIGINT, end_ms BIGINT,
  exit_code BIGINT, signal BIGINT, cpu_us BIGINT, max_rss_kib BIGINT, read_bytes BIGINT, written_bytes BIGINT,
  record BYTEA, PRIMARY KEY (job_key, attempt, step));
CREATE TABLE progress (cursor BIGINT NOT NULL);
INSERT INTO progress VALUES (0);

CREATE TABLE usage_groups (
  group_key BIGINT PRIMARY KEY, uid BIGINT, gid BIGINT, cpus BIGINT, "user" TEXT, account TEXT,
  partition TEXT, qos TEXT, wckey TEXT);
CREATE INDEX by_owner ON usage_groups (uid, gid, cpus);
CREATE TABLE totals (
  hours BIGINT, begin_ms BIGINT, group_key BIGINT, started BIGINT, carried BIGINT, cpu_ms FLOAT8,
  mem_ms FLOAT8, node_ms FLOAT8, billing_ms FLOAT8, PRIMARY KEY (hours, begin_ms, group_key));
CREATE TABLE extra_totals (
  hours BIGINT, tres TEXT, begin_ms BIGINT, group_key BIGINT, amount_ms FLOAT8,
  PRIMARY KEY (hours, tres, begin_ms, group_key));
CREATE TABLE hourly_load (
  hour_ms BIGINT, reservation TEXT, tres TEXT, amount_ms FLOAT8, PRIMARY KEY (hour_ms, reservation, tres));
CREATE TABLE hourly_demand (hour_ms BIGINT PRIMARY KEY, cpu_ms FLOAT8);
CREATE VIEW hourly_usage AS
  SELECT begin_ms AS hour_ms, uid, account, partition, tres, sum(amount_ms) AS amount_ms
  FROM (SELECT hours, 'cpu' AS tres, begin_ms, group_key, cpu_ms AS amount_ms FROM totals
        UNION ALL SELECT hours, 'mem', begin_ms, group_key, mem_ms FROM totals
        UNION ALL SELECT hours, 'node', begin_ms, group_key, node_ms FROM totals
        UNION ALL SELECT hours, 'billing', begin_ms, group_key, billing_ms FROM totals
        UNION ALL SELECT * FROM extra_totals) AS amounts
  JOIN usage_groups USING (group_key)
  WHERE hours = 1 AND amount_ms <> 0 GROUP BY begin_ms, uid, account, partition, tres;

CREATE TABLE transactions (
  transaction_key BIGINT PRIMARY KEY, time_ms BIGINT, actor TEXT, action TEXT, subject TEXT, info TEXT,
  record BYTEA);
CREATE TABLE accounts (association_id BIGINT PRIMARY KEY, cluster TEXT, name TEXT, parent_id BIGINT);
CREATE TABLE inventories (since_ms BIGINT PRIMARY KEY, cluster TEXT, record BYTEA);
CREATE TABLE node_events (
  node TEXT, start_ms BIGINT, end_ms BIGINT, state TEXT, reason TEXT, reason_user TEXT, reason_uid BIGINT);
CREATE INDEX events_by_end ON node_events (end_ms, node);
CREATE TABLE reservations (
  reservation_key BIGINT, start_ms BIGINT, end_ms BIGINT, name TEXT, record BYTEA,
  PRIMARY KEY (reservation_key, start_ms));
)";

Result<std::string> schema_of(const std::string& cluster) {
  if (cluster.size() > kLongestClusterName ||
      cluster.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") != std::string::npos)
    return fail("on PostgreSQL a ClusterName has at most {} letters, digits and ._-", kLongestClusterName);
  return fmt::format("\"allot_{}\"", cluster);
}

// 0 if the cluster is not there.
Result<std::int64_t> format_of(sql::Database& database, const std::string& cluster) {
  return database.integer("SELECT format FROM allot.clusters WHERE name = ?", {cluster});
}

}  // namespace

Result<sql::Server> select_cluster(sql::Server server, const std::string& cluster) {
  ALLOT_ASSIGN(const std::string schema, schema_of(cluster));
  server.greeting = fmt::format("SET search_path = {};", schema);
  return server;
}

Result<Location> sibling_of(Location location, const std::string& cluster) {
  ALLOT_ASSIGN(location.server, select_cluster(location.server.value_or(sql::Server{}), cluster));
  location.epoch = {};
  return location;
}

Result<> found_cluster(sql::Database& database, const std::string& cluster) {
  ALLOT_ASSIGN(const std::string schema, schema_of(cluster));
  const auto make = [&]() -> Result<> {
    ALLOT_TRY(database.execute(fmt::format(
        "SET LOCAL idle_in_transaction_session_timeout = '10s'; SELECT pg_advisory_xact_lock({}, 0)",
        kWritersLock)));
    ALLOT_ASSIGN(const bool is_shared,
                 database.integer("SELECT count(*) FROM pg_namespace WHERE nspname = 'allot'"));
    if (!is_shared) ALLOT_TRY(database.execute(std::string(kSharedTables)));
    ALLOT_ASSIGN(const std::int64_t format, format_of(database, cluster));
    if (format != 0) return {};
    ALLOT_TRY(database.execute(
        fmt::format("CREATE SCHEMA {0}; SET LOCAL search_path = {0}; {1}", schema, kClusterTables)));
    return database.run("INSERT INTO allot.clusters (name, format) VALUES (?, ?)",
                        {cluster, kPostgresFormat});
  };
  ALLOT_TRY(database.transact(make));
  return check_format(database, cluster);
}

Result<> check_format(sql::Database& database, const std::string& cluster) {
  ALLOT_ASSIGN(const std::int64_t format, format_of(database, cluster));
  if (format == 0) return fail("the database has no cluster {}", cluster);
  if (format <= kPostgresFormat) return {};
  return fail(
      "the database has cluster {} in format {}, and this release of Allot knows formats up to {}; "
      "run the newer release that wrote it",
      cluster, format, kPostgresFormat);
}

// A new leader first raises the epoch, and then ends every connection that holds the lock. So one that finds
// its epoch good once it has the lock will be gone before that leader reads anything.
sql::Database connect_to(const Location& location, sql::Access access) {
  sql::Server server = location.server.value_or(sql::Server{});
  if (access == sql::Access::write) {
    server.greeting += fmt::format(
        "SELECT pg_advisory_lock_shared({0}, allot.require_epoch({1})); SELECT allot.require_epoch({1});",
        kWritersLock, raw(location.epoch));
  }
  return sql::open_postgres(std::move(server), access);
}

}  // namespace allot::store
