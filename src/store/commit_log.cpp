// The log is cleaned from its old end. A change there is copied into `records` only if no later commit
// supersedes it, so a record that comes and goes within the unfolded commits costs nothing but its appends.

#include "store/commit_log.h"

#include <algorithm>
#include <future>
#include <optional>
#include <tuple>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include "base/limits.h"
#include "model/change_kinds.h"
#include "store/commit_codec.h"
#include "store/directory.h"
#include "store/schema.h"
#include "store/sqlite.h"
#include "store/state_copy.h"

namespace allot::store {
namespace {

constexpr std::size_t kFoldBytes = limits::kMiB;  // One fold takes this, and the last commit's excess.
constexpr std::int64_t kDropBytes = 8 * limits::kMiB;
constexpr int kCheckpointPages = 512;
constexpr std::int64_t kUsualLogBytes = 5 * limits::kMiB;  // Those pages, and a commit more.

RecordId id_of(const pb::Change& change) { return {change.kind(), change.key()}; }
bool is_state(const pb::Change& change) { return !model::is_for_history_alone(change.kind()); }

// Folded records. In recovery, the next batch is read on another thread as this one is restored.
struct Batch {
  std::vector<std::pair<RecordId, std::size_t>> records;  // With the size of each value.
  std::string values;
  bool is_last = false;
};

Batch read_batch(sql::Rows& rows) {
  constexpr std::size_t kReadAheadBytes = 2 * limits::kMiB;
  Batch batch;
  batch.values.reserve(kReadAheadBytes + kReadAheadBytes / 16);
  while (batch.values.size() < kReadAheadBytes) {
    batch.is_last = !rows.next();
    if (batch.is_last) break;
    const std::string_view value = rows.bytes(2);
    batch.records.emplace_back(
        RecordId{static_cast<pb::Change::Kind>(rows.integer(0)), from_stored_key(rows.integer(1))},
        value.size());
    batch.values += value;
  }
  return batch;
}

class SqlCommitLog final : public CommitLog {
 public:
  SqlCommitLog(Fd lock, sql::Database database, std::size_t most_unfolded_bytes)
      : lock_(std::move(lock)),
        database_(std::move(database)),
        most_unfolded_bytes_(std::max(most_unfolded_bytes, kFoldBytes)) {
    sql::take_over_checkpoints(database_,
                               wal_pages_);  // So that they never delay a commit's acknowledgement.
  }

  Result<> prepare();
  Result<CommitNumber> recover(const Visitor& visit, const StateCopy* copy) override;
  Result<> append(const pb::Commit& commit) override;
  Result<> compact(CommitNumber history_cursor) override;

 private:
  struct Fold {
    std::uint64_t through;
    std::size_t bytes = 0;
    std::vector<RecordId> written;
  };
  using Overlay = absl::btree_map<RecordId, std::optional<std::string>>;

  void note(const pb::Commit& commit, std::size_t bytes);
  Result<> find_highest_keys();
  Result<Overlay> replay();
  Result<> visit_merged(const Overlay& overlay, const StateCopy* copy, const Visitor& visit);
  Result<> visit_checkpoint(const Visitor& visit);
  void void_failed_commit();
  Result<> fold_and_drop(std::uint64_t history_cursor);
  Result<> fold_oldest(Fold& fold);
  Result<> fold_change(const pb::Change& change, Fold& fold);
  Result<std::uint64_t> drop_oldest(std::uint64_t through);

  Fd lock_;
  sql::Database database_;
  std::size_t most_unfolded_bytes_;
  sql::Statement insert_commit_, commits_after_, put_record_, erase_record_;
  int wal_pages_ = 0;

  bool recovered_ = false;
  std::uint64_t dropped_ = 0;  // dropped_ <= folded_ <= last_
  std::uint64_t folded_ = 0;
  std::uint64_t last_ = 0;
  std::size_t unfolded_bytes_ = 0;
  absl::flat_hash_map<RecordId, std::uint64_t> latest_commits_;  // Of the records that are yet to be folded.
  // By kind: `records` has no higher key. Most keys only grow, so this tells of a young record that it is not
  // there.
  std::array<std::optional<std::uint64_t>, pb::Change::Kind_ARRAYSIZE> highest_keys_;
};

Result<> SqlCommitLog::prepare() {
  ALLOT_ASSIGN(insert_commit_,
               database_.prepare(database_.is_sqlite()
                                     ? "INSERT INTO commits VALUES (?2, ?3)"
                                     : "INSERT INTO commits SELECT ?2, ?3 FROM allot.require_epoch(?1)"));
  ALLOT_ASSIGN(commits_after_, database_.prepare("SELECT body FROM commits WHERE number > ? ORDER BY number",
                                                 sql::Reading::in_parts));
  ALLOT_ASSIGN(put_record_, database_.prepare(R"(
      INSERT INTO records VALUES (?, ?, ?) ON CONFLICT (kind, key) DO UPDATE SET value = excluded.value)"));
  ALLOT_ASSIGN(erase_record_, database_.prepare("DELETE FROM records WHERE kind = ? AND key = ?"));
  return {};
}

void SqlCommitLog::note(const pb::Commit& commit, std::size_t bytes) {
  last_ = commit.number();
  unfolded_bytes_ += bytes;
  for (const pb::Change& change : commit.changes()) {
    if (!is_state(change)) continue;
    if (change.has_value() || change.key() <= highest_keys_.at(change.kind())) {
      latest_commits_[id_of(change)] = last_;
    } else {
      latest_commits_.erase(id_of(change));
    }
  }
}

Result<CommitNumber> SqlCommitLog::recover(const Visitor& visit, const StateCopy* copy) {
  recovered_ = false;
  // A controller that was killed may have written a commit and not synced it. A checkpoint syncs the log
  // first, and only then needs space, so it serves even when it fails.
  std::ignore = sql::checkpoint(database_);

  ALLOT_ASSIGN(folded_, database_.integer("SELECT folded FROM checkpoint"));
  ALLOT_ASSIGN(
      dropped_,
      database_.integer("SELECT coalesce((SELECT min(number) - 1 FROM commits), folded) FROM checkpoint"));
  last_ = folded_;
  unfolded_bytes_ = 0;
  latest_commits_.clear();
  ALLOT_TRY(find_highest_keys());
  ALLOT_ASSIGN(const Overlay overlay, replay());
  const bool is_warm = copy != nullptr && copy->stands_for_checkpoint(database_, CommitNumber{folded_});
  ALLOT_TRY(visit_merged(overlay, is_warm ? copy : nullptr, visit));
  recovered_ = true;
  return CommitNumber{last_};
}

Result<> SqlCommitLog::find_highest_keys() {
  ALLOT_ASSIGN(sql::Statement select,
               database_.prepare("SELECT key FROM records WHERE kind = ? ORDER BY key DESC LIMIT 1"));
  for (std::size_t kind = 0; kind < highest_keys_.size(); ++kind) {
    sql::Rows rows = select.query({kind});
    highest_keys_.at(kind) = rows.next() ? std::optional(from_stored_key(rows.integer(0))) : std::nullopt;
    ALLOT_TRY(rows.status());
  }
  return {};
}

Result<SqlCommitLog::Overlay> SqlCommitLog::replay() {
  Overlay overlay;
  pb::Commit commit;
  sql::Rows rows = commits_after_.query({folded_});
  while (rows.next()) {
    ALLOT_ASSIGN(const std::size_t bytes, decode_commit(rows.bytes(0), commit));
    if (commit.number() != last_ + 1) return fail("the state is damaged: commit {} is missing", last_ + 1);
    note(commit, bytes);
    for (pb::Change& change : *commit.mutable_changes()) {
      if (!is_state(change)) continue;
      overlay[id_of(change)] =
          change.has_value() ? std::optional(std::move(*change.mutable_value())) : std::nullopt;
    }
  }
  ALLOT_TRY(rows.status());
  return overlay;
}

Result<> SqlCommitLog::visit_merged(const Overlay& overlay, const StateCopy* copy, const Visitor& visit) {
  auto newer = overlay.begin();
  const auto visit_overlay_through = [&](RecordId last) -> Result<> {
    for (; newer != overlay.end() && newer->first <= last; ++newer) {
      const auto& [id, value] = *newer;
      if (value) ALLOT_TRY(visit(id.first, id.second, *value));
    }
    return {};
  };
  const auto visit_older = [&](pb::Change::Kind kind, std::uint64_t key, std::string_view value) -> Result<> {
    const RecordId id{kind, key};
    ALLOT_TRY(visit_overlay_through(id));
    const bool is_superseded = newer != overlay.begin() && std::prev(newer)->first == id;
    return is_superseded ? Result<>() : visit(kind, key, value);
  };
  ALLOT_TRY(copy != nullptr ? copy->visit_all(visit_older) : visit_checkpoint(visit_older));
  return visit_overlay_through({pb::Change::Kind_MAX, UINT64_MAX});
}

Result<> SqlCommitLog::visit_checkpoint(const Visitor& visit) {
  ALLOT_ASSIGN(
      sql::Statement select,
      database_.prepare("SELECT kind, key, value FROM records ORDER BY kind, key", sql::Reading::in_parts));
  sql::Rows rows = select.query();
  for (Batch batch = read_batch(rows); !batch.records.empty();) {
    std::future<Batch> ahead = std::async([&] { return batch.is_last ? Batch() : read_batch(rows); });
    std::string_view rest = batch.values;
    for (const auto& [id, size] : batch.records) {
      ALLOT_TRY(visit(id.first, id.second, rest.substr(0, size)));
      rest.remove_prefix(size);
    }
    batch = ahead.get();
  }
  return rows.status();
}

Result<> SqlCommitLog::append(const pb::Commit& commit) {
  if (!recovered_) return fail(Fault::storage_failed, "the state must be recovered before a commit");
  if (commit.number() != last_ + 1) {
    return fail(Fault::storage_failed, "commit {} cannot follow commit {}", commit.number(), last_);
  }
  const auto [body, plain_bytes] = encode_commit(commit);
  const Result<> inserted = insert_commit_.run({commit.epoch(), commit.number(), sql::Blob{body}});
  if (!inserted) {
    recovered_ = false;
    if (database_.is_sqlite()) void_failed_commit();
    return fail_because(Fault::storage_failed, inserted.error().message);
  }
  note(commit, plain_bytes);
  return {};
}

// A commit whose sync failed lies whole at the end of the write-ahead log, where a restart would find it
// after its senders were refused. Any other write lands on top of it.
void SqlCommitLog::void_failed_commit() {
  if (const auto version = database_.integer("PRAGMA user_version")) {
    std::ignore = database_.execute(fmt::format("PRAGMA user_version = {}", *version));
  }
}

Result<> SqlCommitLog::compact(CommitNumber history_cursor) {
  if (!recovered_) return {};
  if (unfolded_bytes_ > most_unfolded_bytes_ || dropped_ < std::min(folded_, raw(history_cursor))) {
    const Result<> folded = fold_and_drop(raw(history_cursor));
    // A server may have committed it all the same, and then `records` is not as we believe.
    if (!folded && !database_.is_sqlite()) recovered_ = false;
    ALLOT_TRY(folded);
  }
  if (wal_pages_ < kCheckpointPages) return {};
  wal_pages_ = 0;
  return sql::checkpoint(database_);
}

Result<> SqlCommitLog::fold_and_drop(std::uint64_t history_cursor) {
  Fold fold{.through = folded_};
  std::uint64_t dropped = dropped_;
  const auto write = [&]() -> Result<> {
    if (unfolded_bytes_ > most_unfolded_bytes_) ALLOT_TRY(fold_oldest(fold));
    ALLOT_ASSIGN(dropped, drop_oldest(std::min(fold.through, history_cursor)));
    return database_.run("UPDATE checkpoint SET folded = ?", {fold.through});
  };
  ALLOT_TRY(database_.transact(write));

  dropped_ = dropped;
  folded_ = fold.through;
  unfolded_bytes_ -= fold.bytes;
  for (const RecordId& id : fold.written) {
    latest_commits_.erase(id);
    highest_keys_.at(id.first) = std::max(highest_keys_.at(id.first), std::optional(id.second));
  }
  return {};
}

Result<> SqlCommitLog::fold_oldest(Fold& fold) {
  pb::Commit commit;
  sql::Rows rows = commits_after_.query({folded_});
  while (unfolded_bytes_ - fold.bytes > most_unfolded_bytes_ - kFoldBytes && rows.next()) {
    ALLOT_ASSIGN(const std::size_t bytes, decode_commit(rows.bytes(0), commit));
    fold.through = commit.number();
    fold.bytes += bytes;
    for (const pb::Change& change : commit.changes()) ALLOT_TRY(fold_change(change, fold));
  }
  return rows.status();
}

Result<> SqlCommitLog::fold_change(const pb::Change& change, Fold& fold) {
  const auto latest = latest_commits_.find(id_of(change));
  if (latest == latest_commits_.end() || latest->second != fold.through) return {};
  fold.written.push_back(latest->first);
  const int kind = change.kind();
  if (!change.has_value()) return erase_record_.run({kind, to_stored_key(change.key())});
  return put_record_.run({kind, to_stored_key(change.key()), sql::Blob{change.value()}});
}

// Returns the last commit now gone.
Result<std::uint64_t> SqlCommitLog::drop_oldest(std::uint64_t through) {
  std::uint64_t last = dropped_;
  {
    ALLOT_ASSIGN(
        sql::Statement sizes,
        database_.prepare(
            "SELECT number, length(body) FROM commits WHERE number > ? AND number <= ? ORDER BY number",
            sql::Reading::in_parts));
    sql::Rows rows = sizes.query({dropped_, through});
    for (std::int64_t bytes = 0; bytes < kDropBytes && rows.next(); bytes += rows.integer(1)) {
      last = static_cast<std::uint64_t>(rows.integer(0));
    }
    ALLOT_TRY(rows.status());
  }
  ALLOT_TRY(database_.run("DELETE FROM commits WHERE number > ? AND number <= ?", {dropped_, last}));
  return last;
}

}  // namespace

Result<std::unique_ptr<CommitLog>> CommitLog::open(const Location& location, std::size_t unfolded_bytes) {
  Fd lock;
  if (!location.server) {
    ALLOT_ASSIGN(lock, claim_directory(location.directory));
  }
  ALLOT_ASSIGN(sql::Database database, open_state(location, sql::Access::write));
  if (!location.server) {
    keep_reserve(location.directory);
    if (has_room_for(location.directory, 16 * kUsualLogBytes))
      std::ignore = sql::pad_log_to(database, kUsualLogBytes);
  }
  auto log = std::make_unique<SqlCommitLog>(std::move(lock), std::move(database), unfolded_bytes);
  ALLOT_TRY(log->prepare());
  return log;
}

}  // namespace allot::store
