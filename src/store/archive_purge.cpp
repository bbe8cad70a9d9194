// Each kind of record goes in batches. A batch is read, written to an archive if it is to be, and only then
// deleted. Nothing can change its rows meanwhile, since those that the queue may still touch are left alone.

#include <deque>

#include "base/limits.h"
#include "model/retention.h"
#include "store/archive.h"
#include "store/archive_access.h"
#include "store/archive_file.h"
#include "store/archive_tables.h"
#include "store/hourly_sums.h"
#include "store/schema.h"

namespace allot::store {
namespace {

constexpr std::size_t kBatchBytes = 32 * limits::kMiB;
constexpr std::size_t kBytesForAValue = 16;
constexpr int kRowsInAScan = 100'000;  // A long read would keep the write-ahead log from being reused.

// Keys are given out in order of time. So whatever ended before `cutoff` has a key below that of any job that
// was submitted after it, and a row's span tells, from the index alone, of one that was.
Result<std::int64_t> last_key_before(ArchiveAccess& access, Time cutoff) {
  ALLOT_ASSIGN(sql::Statement select,
               access.history().prepare(fmt::format(R"(
      SELECT job_key FROM attempts {} WHERE span = ? AND end_ms >= ? AND attempt = 0 ORDER BY end_ms LIMIT 1)",
                                                    access.history().indexed_by("by_time"))));
  for (int span = 1; const Duration longest : kSpanLimits) {
    sql::Rows rows = select.query({span++, to_ms(cutoff + longest)});
    if (rows.next()) return std::min(rows.integer(0), access.queued().newest_known);
    ALLOT_TRY(rows.status());
  }
  return access.queued().newest_known;
}

// A total goes only when it is final, so that an archive holds all of it and loading need not add. That rules
// out any time that a job in the queue has waited or run in. Whole days go, so that days and hours agree.
Result<Time> cutoff_for_usage(ArchiveAccess& access, Time cutoff) {
  ALLOT_ASSIGN(sql::Statement select,
               access.history().prepare(fmt::format(
                   "SELECT coalesce({}, ?2), coalesce(start_ms, ?2) FROM attempts WHERE job_key = ?1",
                   kWaitingSince)));
  KeySet jobs = access.queued().jobs;
  while (const auto job = jobs.take_first()) {
    sql::Rows rows = select.query({*job, to_ms(cutoff)});
    while (rows.next()) cutoff = std::min({cutoff, from_ms(rows.integer(0)), from_ms(rows.integer(1))});
    ALLOT_TRY(rows.status());
  }
  return day_of(cutoff);
}

// Visits the rows of a query that is ordered by its first column, from ?1 on, until `visit` returns false.
Result<> scan_in_slices(sql::Database& history, const std::string& query,
                        const std::function<bool(const sql::Rows&)>& visit) {
  ALLOT_ASSIGN(sql::Statement select, history.prepare(query, sql::Reading::in_parts));
  for (std::optional<std::int64_t> from = 0; from;) {
    const std::int64_t first = *std::exchange(from, std::nullopt);
    sql::Rows rows = select.query({first});
    for (int seen = 0; !from && rows.next() && visit(rows); ++seen) {
      if (seen >= kRowsInAScan && rows.integer(0) > first) from = rows.integer(0);
    }
    ALLOT_TRY(rows.status());
  }
  return {};
}

// No index leads from a submission to its attempts, since every job would pay for it. So this reads them all.
// It also finds the submissions that an update replaced, and those that an interrupted purge left.
Result<> purge_submissions(ArchiveAccess& access, std::int64_t last_key) {
  KeySet unused;
  const auto suspect = [&](const sql::Rows& row) {
    if (row.integer(0) > last_key) return false;
    if (!access.queued().submissions.contains(row.integer(0))) unused.insert(row.integer(0));
    return true;
  };
  const auto acquit = [&](const sql::Rows& row) {
    unused.erase(row.integer(1));
    return !unused.empty();
  };
  sql::Database& history = access.history();
  ALLOT_TRY(scan_in_slices(
      history, "SELECT submission_key FROM submissions WHERE submission_key >= ? ORDER BY 1", suspect));
  ALLOT_TRY(scan_in_slices(
      history, "SELECT job_key, submission_key FROM attempts WHERE job_key >= ? ORDER BY 1", acquit));
  ALLOT_ASSIGN(sql::Statement erase, history.prepare("DELETE FROM submissions WHERE submission_key = ?"));
  return access.write_in_turns([&]() -> Result<bool> {
    if (const auto key = unused.take_first()) ALLOT_TRY(erase.run({*key}));
    return !unused.empty();
  });
}

// An archive in the making.
class ArchiveDraft {
 public:
  explicit ArchiveDraft(sql::Database database) : database_(std::move(database)) {}

  sql::Database& database() { return database_; }
  std::size_t bytes() const { return bytes_; }

  // The row is from column `first` on.
  Result<> copy(const ArchivedTable& table, const sql::Rows& row, int first) {
    read_values(row, first, values_);
    if (!inserts_.contains(&table)) {
      ALLOT_ASSIGN(inserts_[&table],
                   database_.prepare(fmt::format("INSERT OR FAIL INTO {} VALUES ({})", table.name,
                                                 sql::placeholders(row.columns() - first))));
    }
    for (const sql::Value& value : values_) {
      bytes_ += kBytesForAValue;
      if (const auto* text = std::get_if<std::string_view>(&value.held)) bytes_ += text->size();
      if (const auto* blob = std::get_if<sql::Blob>(&value.held)) bytes_ += blob->bytes.size();
    }
    return inserts_[&table].run(values_);
  }

  // Unless it is there already. A kind of record has one table of parents at most.
  Result<> copy_parent(sql::Database& history, const ArchivedTable& table, std::int64_t key) {
    if (parents_.contains(key)) return {};
    if (parents_.empty()) {
      ALLOT_ASSIGN(select_parent_,
                   history.prepare(fmt::format("SELECT * FROM {} WHERE {} = ?", table.name, table.key)));
    }
    parents_.insert(key);
    sql::Rows rows = select_parent_.query({key});
    return rows.next() ? copy(table, rows, 0) : rows.status();
  }

 private:
  sql::Database database_;
  std::map<const ArchivedTable*, sql::Statement> inserts_;
  sql::Statement select_parent_;
  KeySet parents_;
  std::vector<sql::Value> values_;
  std::size_t bytes_ = 0;
};

struct PurgeOrder {
  ArchiveLabel label;
  Time cutoff;
  std::int64_t last_key;
  std::size_t batch_rows;
  const ArchiveFolder* folder;  // Null if nothing is to be archived.
};

class KindPurger {
 public:
  KindPurger(ArchiveAccess& access, PurgeOrder order, pb::ArchiveOutcome& outcome)
      : access_(access), order_(std::move(order)), outcome_(outcome), label_(order_.label) {}

  Result<> run() {
    for (const ArchivedTable& table : kArchivedTables) {
      if (table.kind != label_.kind) continue;
      ALLOT_TRY(gather(table));
      while (is_full()) {
        ALLOT_TRY(finish_batch());
        ALLOT_TRY(gather(table));
      }
    }
    return finish_batch();
  }

 private:
  struct Doomed {
    const ArchivedTable* table;
    std::vector<sql::Value> keys;  // Of each row in turn.
  };

  bool is_full() const { return rows_ >= order_.batch_rows || (draft_ && draft_->bytes() >= kBatchBytes); }

  // Its columns are the time, the parent's key, the row's key, and then the whole row if that is wanted.
  std::string due_rows_of(const ArchivedTable& table) const {
    const std::string range =
        table.is_of_jobs()
            ? fmt::format("AND job_key BETWEEN {} AND {} ORDER BY job_key", next_job_, order_.last_key)
            : "";
    return fmt::format("SELECT {0}, {1}, {2}{3} FROM {4} WHERE {5} AND {0} < {6} {7}", table.time,
                       table.parent == nullptr ? "NULL" : table.parent->key, table.key,
                       order_.folder == nullptr ? "" : ", *", table.name, table.settled, to_ms(order_.cutoff),
                       range);
  }

  Result<> gather(const ArchivedTable& table) {
    constexpr int kFirstKey = 2;
    const int first_of_row = kFirstKey + table.key_columns();
    ALLOT_ASSIGN(sql::Statement select,
                 access_.history().prepare(due_rows_of(table), sql::Reading::in_parts));
    std::vector<sql::Value>& keys = doomed_.emplace_back(Doomed{&table}).keys;
    sql::Rows rows = select.query();
    while (!is_full() && rows.next()) {
      if (table.is_of_jobs()) {
        next_job_ = rows.integer(kFirstKey);
        if (access_.queued().jobs.contains(next_job_)) continue;
      }
      ++rows_;
      for (int column = kFirstKey; column < first_of_row; ++column) {
        sql::Value& key = keys.emplace_back(rows.value(column));
        if (const auto* text = std::get_if<std::string_view>(&key.held)) key = texts_.emplace_back(*text);
      }
      if (order_.folder != nullptr) ALLOT_TRY(archive_row(table, rows, first_of_row));
    }
    return rows.status();
  }

  Result<> archive_row(const ArchivedTable& table, const sql::Rows& row, int first) {
    if (!draft_) {
      ALLOT_ASSIGN(sql::Database empty, begin_archive());
      draft_.emplace(std::move(empty));
    }
    label_.first = std::min(label_.first, from_ms(row.integer(0)));
    label_.last = std::max(label_.last, from_ms(row.integer(0)));
    if (table.parent != nullptr)
      ALLOT_TRY(draft_->copy_parent(access_.history(), *table.parent, row.integer(1)));
    return draft_->copy(table, row, first);
  }

  Result<> finish_batch() {
    if (draft_) {
      ALLOT_TRY(order_.folder->keep(draft_->database(), label_));
      outcome_.set_archived(outcome_.archived() + rows_);
      outcome_.set_files(outcome_.files() + 1);
      draft_.reset();
      label_ = order_.label;
    }
    for (const Doomed& doomed : std::exchange(doomed_, {})) ALLOT_TRY(erase(*doomed.table, doomed.keys));
    outcome_.set_purged(outcome_.purged() + std::exchange(rows_, 0));
    texts_.clear();
    return {};
  }

  Result<> erase(const ArchivedTable& table, std::span<const sql::Value> keys) {
    if (keys.empty()) return {};
    const auto width = static_cast<std::size_t>(table.key_columns());
    ALLOT_ASSIGN(sql::Statement erase_row,
                 access_.history().prepare(fmt::format("DELETE FROM {} WHERE ({}) = ({})", table.name,
                                                       table.key, sql::placeholders(table.key_columns()))));
    return access_.write_in_turns([&]() -> Result<bool> {
      ALLOT_TRY(erase_row.run(keys.first(width)));
      keys = keys.subspan(width);
      return !keys.empty();
    });
  }

  ArchiveAccess& access_;
  const PurgeOrder order_;
  pb::ArchiveOutcome& outcome_;
  std::int64_t next_job_ = 0;  // Those before it are purged, or stay.

  // The batch in hand.
  ArchiveLabel label_;
  std::optional<ArchiveDraft> draft_;
  std::vector<Doomed> doomed_;
  std::deque<std::string> texts_;  // That its keys borrow.
  std::size_t rows_ = 0;
};

Result<> purge_kind(ArchiveAccess& access, PurgeOrder order, pb::ArchiveOutcome& outcome) {
  if (order.label.kind == "usage") {
    ALLOT_ASSIGN(order.cutoff, cutoff_for_usage(access, order.cutoff));
  }
  ALLOT_ASSIGN(order.last_key, last_key_before(access, order.cutoff));
  ALLOT_TRY(KindPurger(access, order, outcome).run());
  return order.label.kind == "job" ? purge_submissions(access, order.last_key) : Result<>();
}

}  // namespace

std::string archive_folder(const pb::ArchivePolicy& policy, const std::string& directory) {
  return policy.has_directory() ? policy.directory() : directory + "/archive";
}

Result<pb::ArchiveOutcome> purge_history(const ArchiveSite& site, const pb::ArchivePolicy& policy, Time now) {
  // Those that are archived come first, so that nothing at all is purged while the folder takes no files.
  std::vector<const model::RecordKind*> kinds;
  std::size_t archived = 0;
  for (const model::RecordKind& kind : model::kRecordKinds) {
    const pb::Retention& rule = (policy.*kind.rule)();
    if (!rule.has_age()) continue;
    kinds.insert(rule.archive() ? kinds.begin() + static_cast<std::ptrdiff_t>(archived++) : kinds.end(),
                 &kind);
  }
  pb::ArchiveOutcome outcome;
  if (kinds.empty()) return outcome;
  ArchiveFolder folder;
  if (archived > 0) {
    outcome.set_directory(archive_folder(policy, site.location.directory));
    ALLOT_ASSIGN(folder, ArchiveFolder::open(outcome.directory(), !policy.has_directory()));
  }
  ALLOT_ASSIGN(ArchiveAccess access, ArchiveAccess::open(site));
  for (const model::RecordKind* kind : kinds) {
    const pb::Retention& rule = (policy.*kind->rule)();
    PurgeOrder order{
        .label = {site.cluster, std::string(kind->name)},
        .cutoff = model::purge_cutoff(rule, now),
        .batch_rows = std::clamp<std::size_t>(policy.records_in_file(), 1, model::kMostRecordsInAFile),
        .folder = rule.archive() ? &folder : nullptr};
    ALLOT_TRY(purge_kind(access, std::move(order), outcome));
  }
  return outcome;
}

}  // namespace allot::store
