#include "store/schema.h"

#include <span>

#include "store/directory.h"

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

// Script N takes a database from version N to N + 1. Add at the end, and never edit one that was released.
constexpr std::array kStateMigrations{kState1, kState2};
constexpr std::array kHistoryMigrations{kHistory1, kHistory2};

struct Schema {
  std::string_view file;
  int page_bytes;
  std::span<const char* const> migrations;
};

constexpr Schema kStateSchema{"state.db", 8192, kStateMigrations};
constexpr Schema kHistorySchema{"history.db", 8192, kHistoryMigrations};

Result<> prepare_for_writing(sql::Database& database, const Schema& schema, std::int64_t version) {
  ALLOT_TRY(database.execute(fmt::format(R"(
      PRAGMA page_size = {};
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = FULL;
      PRAGMA journal_size_limit = 67108864;
      PRAGMA secure_delete = FAST;
      PRAGMA cache_size = -16384;)",
                                         schema.page_bytes)));
  for (; version < std::ssize(schema.migrations); ++version) {
    const char* const script = schema.migrations[static_cast<std::size_t>(version)];
    ALLOT_TRY(database.transact(
        [&] { return database.execute(fmt::format("{}PRAGMA user_version = {};", script, version + 1)); }));
  }
  return {};
}

Result<sql::Database> try_to_open(const std::string& directory, const Schema& schema, sql::Access access) {
  const std::string path = fmt::format("{}/{}", directory, schema.file);
  if (access == sql::Access::write) ALLOT_TRY(create_private_file(path));
  ALLOT_ASSIGN(sql::Database database, sql::Database::open(path, access));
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

Result<sql::Database> open_database(const std::string& directory, const Schema& schema, sql::Access access) {
  auto database = try_to_open(directory, schema, access);
  if (!database && spend_reserve(directory)) return try_to_open(directory, schema, access);
  return database;
}

}  // namespace

Result<sql::Database> open_state(const std::string& directory, sql::Access access) {
  return open_database(directory, kStateSchema, access);
}

Result<sql::Database> open_history(const std::string& directory, sql::Access access) {
  return open_database(directory, kHistorySchema, access);
}

}  // namespace allot::store
