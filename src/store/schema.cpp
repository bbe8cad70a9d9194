#include "store/schema.h"

#include <algorithm>
#include <span>

#include "store/directory.h"
#include "store/postgres_schema.h"
#include "store/sqlite.h"
#include "store/usage.h"

namespace allot::store {
namespace {

constexpr const char* kState1 = R"(
CREATE TABLE commits (
  number INTEGER PRIMARY KEY,
  body BLOB NOT NULL  -- A Commit.
);
CREATE TABLE records (
  kind INTEGER NOT NULL,
  key INTEGER NOT NULL,  -- Less 2^63.
  value BLOB NOT NULL,
  PRIMARY KEY (kind, key)
);
CREATE TABLE checkpoint (
  folded INTEGER NOT NULL  -- The state is `records` with the commits after this one applied.
);
INSERT INTO checkpoint VALUES (0);
)";

constexpr const char* kState2 = R"(
-- No table changes. Commits may now hold steps, which an earlier release would misread.
)";

constexpr const char* kState3 = R"(
-- No table changes. Commits may now hold the registry and usage, which an earlier release would misread.
)";

constexpr const char* kState4 = R"(
-- No table changes. A receipt may now carry others, which an earlier release would miss.
)";

constexpr const char* kState5 = R"(
-- No table changes. Commits may now hold revocations and new fields, which an earlier release would drop.
)";

constexpr const char* kState6 = R"(
-- No table changes. Commits may now hold tokens, which an earlier release would misread.
)";

constexpr const char* kHistory1 = R"(
CREATE TABLE submissions (
  submission_key INTEGER PRIMARY KEY,
  cluster TEXT,
  user TEXT,
  gid INTEGER,
  name TEXT,
  account TEXT,
  qos TEXT,
  wckey TEXT,
  reservation TEXT,
  licenses TEXT,
  submission BLOB  -- The whole Submission.
);
CREATE TABLE attempts (
  job_key INTEGER,
  attempt INTEGER,
  job_id INTEGER,
  array_id INTEGER,
  array_task INTEGER,  -- -1 unless the row is a single task.
  submission_key INTEGER,
  uid INTEGER,
  partition TEXT,
  state TEXT,
  submit_ms INTEGER,
  eligible_ms INTEGER,
  start_ms INTEGER,
  end_ms INTEGER,  -- 0 until it ends.
  span INTEGER,  -- A class of lifetimes, for the indexes.
  suspended_ms INTEGER,
  nodes TEXT,
  cpus INTEGER,
  exit_code INTEGER,  -- This and the next three are the batch step's.
  signal INTEGER,
  cpu_us INTEGER,
  max_rss_kib INTEGER,
  record BLOB,  -- The whole JobRecord.
  PRIMARY KEY (job_key, attempt)
) WITHOUT ROWID;
CREATE INDEX by_id ON attempts (job_id);
CREATE INDEX by_array ON attempts (array_id, array_task) WHERE array_id IS NOT NULL;
CREATE INDEX by_time ON attempts (span, end_ms);
CREATE INDEX by_user ON attempts (uid, span, end_ms);
CREATE TABLE hourly_usage (
  hour_ms INTEGER,
  uid INTEGER,
  account TEXT,
  partition TEXT,
  tres TEXT,
  amount_ms INTEGER,  -- The amount held, times the milliseconds of this hour for which it was.
  PRIMARY KEY (hour_ms, uid, account, partition, tres)
) WITHOUT ROWID;
CREATE TABLE progress (
  cursor INTEGER NOT NULL  -- The last commit taken in.
);
INSERT INTO progress VALUES (0);
)";

constexpr const char* kHistory2 = R"(
ALTER TABLE attempts ADD COLUMN het_id INTEGER;
CREATE INDEX by_het ON attempts (het_id, job_id) WHERE het_id IS NOT NULL;
CREATE TABLE steps (
  job_key INTEGER,
  attempt INTEGER,
  step INTEGER,  -- The extern step is 4294967292, and the interactive one 4294967290.
  name TEXT,
  state TEXT,
  start_ms INTEGER,
  end_ms INTEGER,  -- 0 until it ends.
  exit_code INTEGER,
  signal INTEGER,
  cpu_us INTEGER,
  max_rss_kib INTEGER,  -- Of its largest task.
  read_bytes INTEGER,
  written_bytes INTEGER,
  record BLOB,  -- The whole StepRecord.
  PRIMARY KEY (job_key, attempt, step)
) WITHOUT ROWID;
)";

constexpr const char* kHistory3 = R"(
ALTER TABLE submissions ADD COLUMN association_id INTEGER;
ALTER TABLE attempts ADD COLUMN started_qos TEXT;  -- If it named several.
ALTER TABLE attempts ADD COLUMN asked_cpus INTEGER;  -- Until it ends.
CREATE INDEX running ON attempts (start_ms) WHERE span = 0 AND start_ms IS NOT NULL;
CREATE TABLE usage_groups (
  group_key INTEGER PRIMARY KEY,
  uid INTEGER,
  gid INTEGER,
  cpus INTEGER,  -- The size of each job.
  user TEXT,
  account TEXT,
  partition TEXT,
  qos TEXT,
  wckey TEXT,
  UNIQUE (uid, gid, cpus, user, account, partition, qos, wckey)
);
CREATE TABLE totals (
  hours INTEGER,  -- 1 or 24.
  begin_ms INTEGER,
  group_key INTEGER,
  started INTEGER,  -- How many attempts started in this time...
  carried INTEGER,  -- ...and how many were at work as it began.
  cpu_ms INTEGER,  -- Here and below: the amount held, times the milliseconds for which it was.
  mem_ms INTEGER,
  node_ms INTEGER,
  billing_ms INTEGER,
  PRIMARY KEY (hours, begin_ms, group_key)
) WITHOUT ROWID;
CREATE TABLE extra_totals (
  hours INTEGER,
  tres TEXT,
  begin_ms INTEGER,
  group_key INTEGER,
  amount_ms INTEGER,
  PRIMARY KEY (hours, tres, begin_ms, group_key)
) WITHOUT ROWID;
CREATE TABLE hourly_load (
  hour_ms INTEGER,
  reservation TEXT,  -- Empty outside any.
  tres TEXT,
  amount_ms INTEGER,
  PRIMARY KEY (hour_ms, reservation, tres)
) WITHOUT ROWID;
CREATE TABLE hourly_demand (
  hour_ms INTEGER PRIMARY KEY,
  cpu_ms INTEGER  -- That eligible jobs waited for.
);
DROP TABLE hourly_usage;
CREATE VIEW hourly_usage AS
  SELECT begin_ms AS hour_ms, uid, account, partition, tres, sum(amount_ms) AS amount_ms
  FROM (SELECT hours, 'cpu' AS tres, begin_ms, group_key, cpu_ms AS amount_ms FROM totals
        UNION ALL SELECT hours, 'mem', begin_ms, group_key, mem_ms FROM totals
        UNION ALL SELECT hours, 'node', begin_ms, group_key, node_ms FROM totals
        UNION ALL SELECT hours, 'billing', begin_ms, group_key, billing_ms FROM totals
        UNION ALL SELECT * FROM extra_totals)
  JOIN usage_groups USING (group_key)
  WHERE hours = 1 AND amount_ms <> 0 GROUP BY begin_ms, uid, account, partition, tres;
CREATE TABLE transactions (
  transaction_key INTEGER PRIMARY KEY,
  time_ms INTEGER,
  actor TEXT,
  action TEXT,
  subject TEXT,
  info TEXT,
  record BLOB  -- The whole Transaction.
);
CREATE TABLE accounts (
  association_id INTEGER PRIMARY KEY,
  cluster TEXT,
  name TEXT,
  parent_id INTEGER  -- 0 at the root.
);
CREATE TABLE inventories (
  since_ms INTEGER PRIMARY KEY,
  cluster TEXT,
  record BLOB  -- An Inventory.
);
CREATE TABLE node_events (
  node TEXT,
  start_ms INTEGER,
  end_ms INTEGER,  -- NULL while it lasts.
  state TEXT,
  reason TEXT,
  reason_user TEXT,
  reason_uid INTEGER
);
CREATE INDEX events_by_end ON node_events (end_ms, node);
CREATE TABLE reservations (
  reservation_key INTEGER,
  start_ms INTEGER,
  end_ms INTEGER,
  name TEXT,
  record BLOB,  -- The whole Reservation.
  PRIMARY KEY (reservation_key, start_ms)
);
)";

struct Migration {
  const char* script;
  Result<> (*fill)(sql::Database&) = nullptr;  // What SQL cannot work out, in the same transaction.
};

// Number N takes a database from version N to N + 1. Add at the end, and never edit one that was released.
constexpr Migration kStateMigrations[] = {{kState1}, {kState2}, {kState3}, {kState4}, {kState5}, {kState6}};
constexpr Migration kHistoryMigrations[] = {{kHistory1}, {kHistory2}, {kHistory3, total_stored_attempts}};
static_assert(std::ssize(kStateMigrations) == kStateVersionOnPostgres);
static_assert(std::ssize(kHistoryMigrations) == kHistoryVersionOnPostgres);

struct Schema {
  std::string_view file;
  int page_bytes;
  std::span<const Migration> migrations;
};

constexpr Schema kStateSchema{"state.db", 8192, kStateMigrations};
constexpr Schema kHistorySchema{"history.db", 8192, kHistoryMigrations};

Result<> apply_migrations(sql::Database& database, const Schema& schema, std::int64_t version) {
  for (; version < std::ssize(schema.migrations); ++version) {
    const Migration& migration = schema.migrations[static_cast<std::size_t>(version)];
    const auto migrate = [&]() -> Result<> {
      ALLOT_TRY(database.execute(fmt::format("{}PRAGMA user_version = {};", migration.script, version + 1)));
      return migration.fill == nullptr ? Result<>() : migration.fill(database);
    };
    ALLOT_TRY(database.transact(migrate));
  }
  return {};
}

Result<> prepare_for_writing(sql::Database& database, const Schema& schema, std::int64_t version) {
  ALLOT_TRY(database.execute(fmt::format(R"(
      PRAGMA page_size = {};
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = FULL;
      PRAGMA journal_size_limit = 67108864;
      PRAGMA secure_delete = FAST;
      PRAGMA cache_size = -16384;)",
                                         schema.page_bytes)));
  return apply_migrations(database, schema, version);
}

Result<sql::Database> try_to_open(const std::string& directory, const Schema& schema, sql::Access access) {
  const std::string path = fmt::format("{}/{}", directory, schema.file);
  if (access == sql::Access::write) ALLOT_TRY(create_private_file(path));
  ALLOT_ASSIGN(sql::Database database, sql::open_sqlite(path, access));
  ALLOT_TRY(database.execute("PRAGMA temp_store = MEMORY"));
  ALLOT_ASSIGN(const std::int64_t version, database.integer("PRAGMA user_version"));
  if (version < 0 || version > std::ssize(schema.migrations)) {
    return fail(
        "{} has schema version {}, and this release of Allot knows versions up to {}; "
        "run the newer release that wrote it",
        path, version, schema.migrations.size());
  }
  if (access == sql::Access::write) ALLOT_TRY(prepare_for_writing(database, schema, version));
  return database;
}

Result<sql::Database> open_database(const Location& location, const Schema& schema, sql::Access access) {
  if (location.server) return connect_to(location, access);
  const std::string& directory = location.directory;
  auto database = try_to_open(directory, schema, access);
  if (!database && spend_reserve(directory)) return try_to_open(directory, schema, access);
  return database;
}

}  // namespace

Result<sql::Database> open_state(const Location& location, sql::Access access) {
  return open_database(location, kStateSchema, access);
}

Result<sql::Database> open_history(const Location& location, sql::Access access) {
  return open_database(location, kHistorySchema, access);
}

Result<std::int64_t> last_commit_in(sql::Database& state) {
  return state.integer("SELECT coalesce((SELECT max(number) FROM commits), folded) FROM checkpoint");
}

std::int64_t newest_history_version() { return std::ssize(kHistoryMigrations); }

Result<> migrate_history(sql::Database& database) {
  ALLOT_ASSIGN(const std::int64_t version, database.integer("PRAGMA user_version"));
  return apply_migrations(database, kHistorySchema, std::max<std::int64_t>(version, 0));
}

}  // namespace allot::store
