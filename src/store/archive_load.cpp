// Loading checks every row before it writes any, and then adds those that history lacks. It leaves the totals
// alone when it adds attempts: purging those took nothing out of them.

#include <absl/container/flat_hash_map.h>

#include "base/text.h"
#include "store/archive.h"
#include "store/archive_access.h"
#include "store/archive_file.h"
#include "store/archive_tables.h"
#include "store/group_keys.h"

namespace allot::store {
namespace {

// An event has no key but its content.
constexpr std::string_view kAddEvent = R"(
    INSERT INTO node_events SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE NOT EXISTS (
      SELECT 1 FROM node_events WHERE end_ms = ?3 AND node = ?1 AND (start_ms, state, reason) = (?2, ?4, ?5)))";

Result<> check_cluster(sql::Database& archive, const std::string& cluster) {
  ALLOT_ASSIGN(sql::Statement select, archive.prepare("SELECT cluster FROM archive"));
  sql::Rows rows = select.query();
  if (!rows.next()) return fail("it is damaged: it names no cluster");
  if (equals_any_case(rows.bytes(0), cluster)) return {};
  return fail("it is of cluster {:.80}, and this is {}", rows.bytes(0), cluster);
}

class ArchiveLoader {
 public:
  ArchiveLoader(ArchiveAccess& access, sql::Database& archive) : access_(access), archive_(archive) {}

  Result<pb::ArchiveOutcome> run() {
    ALLOT_TRY(check_records(kSubmissionsTable));
    for (const ArchivedTable& table : kArchivedTables) {
      ALLOT_TRY(check_references(table));
      ALLOT_TRY(check_records(table));
    }
    ALLOT_TRY(load_groups());
    ALLOT_TRY(load(kSubmissionsTable));
    pb::ArchiveOutcome outcome;
    for (const ArchivedTable& table : kArchivedTables) {
      ALLOT_ASSIGN(const std::uint64_t all, count(table, "TRUE"));
      ALLOT_ASSIGN(const std::uint64_t added, load(table));
      outcome.set_loaded(outcome.loaded() + added);
      outcome.set_not_loaded(outcome.not_loaded() + all - added);
    }
    return outcome;
  }

 private:
  Result<std::int64_t> count(const ArchivedTable& table, std::string_view condition) {
    return archive_.integer(fmt::format("SELECT count(*) FROM {} WHERE {}", table.name, condition));
  }

  Result<> check_references(const ArchivedTable& table) {
    std::string whole(table.settled);
    if (table.parent != nullptr)
      whole += fmt::format(" AND {0} IN (SELECT {0} FROM {1})", table.parent->key, table.parent->name);
    ALLOT_ASSIGN(const std::int64_t faulty, count(table, fmt::format("({}) IS NOT TRUE", whole)));
    return faulty == 0 ? Result<>() : fail("it is damaged: {} rows of {} are incomplete", faulty, table.name);
  }

  // Keys mean something only within one state. A job of another's would be mixed up with one of ours.
  Result<> check_records(const ArchivedTable& table) {
    if (table.message.empty()) return {};
    ALLOT_ASSIGN(sql::Statement select, archive_.prepare(fmt::format("SELECT {}, {} FROM {}", table.message,
                                                                     table.key, table.name)));
    ALLOT_ASSIGN(sql::Statement find, access_.history().prepare(fmt::format(
                                          "SELECT {} FROM {} WHERE ({}) = ({})", table.message, table.name,
                                          table.key, sql::placeholders(table.key_columns()))));
    const QueuedKeys& queued = access_.queued();
    const bool is_numbered = table.is_of_jobs() || &table == &kSubmissionsTable;
    sql::Rows rows = select.query();
    while (rows.next()) {
      if (!table.is_sound(rows.bytes(0)))
        return fail("it is damaged: a row of {} cannot be decoded", table.name);
      read_values(rows, 1, values_);
      sql::Rows ours = find.query(values_);
      const std::int64_t key = rows.integer(1);
      const bool is_foreign = (is_numbered && (key < 0 || key >= queued.next_key)) ||
                              (table.is_of_jobs() && queued.jobs.contains(key));
      const bool clashes = ours.next() ? ours.bytes(0) != rows.bytes(0) : is_foreign;
      ALLOT_TRY(ours.status());
      if (clashes) {
        return fail(
            "it does not belong with this controller's state.db: its {} would be mixed up with others",
            table.name);
      }
    }
    return rows.status();
  }

  // A group's key may have changed, if history has been begun afresh since.
  Result<> load_groups() {
    ALLOT_ASSIGN(sql::Statement select, archive_.prepare(fmt::format("SELECT group_key, {} FROM usage_groups",
                                                                     GroupKeys::kColumnNames)));
    GroupKeys stored;
    ALLOT_TRY(stored.prepare(access_.history()));
    sql::Rows rows = select.query();
    const auto load_group = [&]() -> Result<bool> {
      if (!rows.next()) return false;
      read_values(rows, 1, values_);
      ALLOT_ASSIGN(group_keys_[rows.integer(0)], stored.key_of(values_));
      return true;
    };
    ALLOT_TRY(access_.write_in_turns(load_group));
    return rows.status();
  }

  // Returns how many rows were new.
  Result<std::int64_t> load(const ArchivedTable& table) {
    ALLOT_ASSIGN(sql::Statement select, archive_.prepare(fmt::format("SELECT * FROM {}", table.name)));
    sql::Rows rows = select.query();
    if (!rows.next()) return rows.status().map([] { return std::int64_t{0}; });
    ALLOT_ASSIGN(const std::int64_t group_column,
                 archive_.integer(fmt::format(
                     "SELECT cid FROM pragma_table_info('{}') WHERE name = 'group_key'", table.name)));
    sql::Database& history = access_.history();
    const std::string add_row = fmt::format("INSERT INTO {} VALUES ({}) ON CONFLICT DO NOTHING", table.name,
                                            sql::placeholders(rows.columns()));
    ALLOT_ASSIGN(sql::Statement add, history.prepare(table.name == "node_events" ? kAddEvent : add_row));
    const std::int64_t before = history.rows_changed();
    const auto load_row = [&]() -> Result<bool> {
      read_values(rows, 0, values_);
      if (table.parent == &kGroupsTable)
        values_[static_cast<std::size_t>(group_column)] =
            group_keys_[rows.integer(static_cast<int>(group_column))];
      ALLOT_TRY(add.run(values_));
      return rows.next();
    };
    ALLOT_TRY(access_.write_in_turns(load_row));
    ALLOT_TRY(rows.status());
    return history.rows_changed() - before;
  }

  ArchiveAccess& access_;
  sql::Database& archive_;
  absl::flat_hash_map<std::int64_t, std::int64_t> group_keys_;  // History's, by the archive's.
  std::vector<sql::Value> values_;
};

Result<pb::ArchiveOutcome> try_to_load(const ArchiveSite& site, const std::string& path) {
  ALLOT_ASSIGN(sql::Database archive, read_archive(path, site.location.directory));
  ALLOT_TRY(check_cluster(archive, site.cluster));
  ALLOT_ASSIGN(ArchiveAccess access, ArchiveAccess::open(site));
  return ArchiveLoader(access, archive).run();
}

}  // namespace

Result<pb::ArchiveOutcome> load_archive(const ArchiveSite& site, const std::string& path) {
  Result<pb::ArchiveOutcome> outcome = try_to_load(site, path);
  if (!outcome) return fail("cannot load {}: {}", path, outcome.error().message);
  return outcome;
}

}  // namespace allot::store
