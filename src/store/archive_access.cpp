#include "store/archive_access.h"

#include <bit>

#include "store/commit_codec.h"
#include "store/schema.h"
#include "store/sqlite.h"

namespace allot::store {
namespace {

// A turn is short, since sacct may be waiting. But after a long wait for it, sacct is waiting anyway, and
// a short one would let a busy writer starve the purge.
constexpr std::int64_t kRowsInATurn = 2000;
constexpr std::int64_t kRowsForAMillisecondWaited = 10;

// Turns rewrite much the same pages of the index by user, so a checkpoint of several copies fewer.
constexpr int kTurnsToACheckpoint = 4;

Result<> note_counters(std::string_view value, QueuedKeys& queued) {
  pb::Counters counters;
  if (!counters.ParseFromString(std::string(value))) return fail("the state holds damaged counters");
  queued.next_key = static_cast<std::int64_t>(counters.next_key());
  return {};
}

KeySet& keys_of(pb::Change::Kind kind, QueuedKeys& queued) {
  return kind == pb::Change::JOB ? queued.jobs : queued.submissions;
}

Result<> note_checkpoint(sql::Database& state, QueuedKeys& queued) {
  ALLOT_ASSIGN(sql::Statement keys,
               state.prepare("SELECT key FROM records WHERE kind = ?", sql::Reading::in_parts));
  for (const pb::Change::Kind kind : {pb::Change::SUBMISSION, pb::Change::JOB}) {
    sql::Rows rows = keys.query({static_cast<int>(kind)});
    while (rows.next())
      keys_of(kind, queued).insert(static_cast<std::int64_t>(from_stored_key(rows.integer(0))));
    ALLOT_TRY(rows.status());
  }
  ALLOT_ASSIGN(sql::Statement value, state.prepare("SELECT value FROM records WHERE kind = ?"));
  sql::Rows counters = value.query({static_cast<int>(pb::Change::COUNTERS)});
  return counters.next() ? note_counters(counters.bytes(0), queued) : counters.status();
}

Result<> note_unfolded_commits(sql::Database& state, QueuedKeys& queued) {
  ALLOT_ASSIGN(sql::Statement select, state.prepare(R"(
      SELECT body FROM commits WHERE number > (SELECT folded FROM checkpoint) ORDER BY number)",
                                                    sql::Reading::in_parts));
  pb::Commit commit;
  sql::Rows rows = select.query();
  while (rows.next()) {
    ALLOT_TRY(decode_commit(rows.bytes(0), commit));
    for (const pb::Change& change : commit.changes()) {
      if (change.kind() == pb::Change::COUNTERS) ALLOT_TRY(note_counters(change.value(), queued));
      if (change.kind() != pb::Change::JOB && change.kind() != pb::Change::SUBMISSION) continue;
      KeySet& keys = keys_of(change.kind(), queued);
      const auto key = static_cast<std::int64_t>(change.key());
      change.has_value() ? keys.insert(key) : keys.erase(key);
    }
  }
  return rows.status();
}

}  // namespace

void KeySet::erase(std::int64_t key) {
  const auto word = words_.find(key >> kShift);
  if (word == words_.end()) return;
  word->second &= ~bit_of(key);
  if (word->second == 0) words_.erase(word);
}

bool KeySet::contains(std::int64_t key) const {
  const auto word = words_.find(key >> kShift);
  return word != words_.end() && (word->second & bit_of(key)) != 0;
}

std::optional<std::int64_t> KeySet::take_first() {
  if (words_.empty()) return std::nullopt;
  const std::int64_t key = (words_.begin()->first << kShift) + std::countr_zero(words_.begin()->second);
  erase(key);
  return key;
}

Result<ArchiveAccess> ArchiveAccess::open(const ArchiveSite& site) {
  ALLOT_ASSIGN(sql::Database state, open_state(site.location, sql::Access::read));
  ALLOT_ASSIGN(sql::Database history, open_history(site.location, sql::Access::write));
  if (history.is_sqlite())
    ALLOT_TRY(history.execute("PRAGMA wal_autocheckpoint = 0"));  // It would lengthen a turn.
  ArchiveAccess access(site, std::move(history));
  QueuedKeys& queued = access.queued_;

  ALLOT_TRY(access.catch_up_with(state));
  ALLOT_ASSIGN(queued.newest_known, access.history_.integer(R"(
      SELECT max(newest) FROM (SELECT max(job_key) AS newest FROM attempts
                               UNION ALL SELECT max(job_key) FROM steps
                               UNION ALL SELECT max(submission_key) FROM submissions) AS maxima)"));
  const auto read_queue = [&]() -> Result<> {
    ALLOT_TRY(note_checkpoint(state, queued));
    return note_unfolded_commits(state, queued);
  };
  ALLOT_TRY(state.transact(read_queue));
  ALLOT_TRY(access.catch_up_with(state));  // With the last words on the jobs that had left by then.
  return access;
}

Result<> ArchiveAccess::catch_up_with(sql::Database& state) {
  ALLOT_ASSIGN(const std::uint64_t last, last_commit_in(state));
  ALLOT_ASSIGN(std::uint64_t cursor, history_.integer("SELECT cursor FROM progress"));
  const auto advance = [&]() -> Result<> {
    ALLOT_ASSIGN(const CommitNumber reached, site_->writer->advance());
    if (raw(reached) == cursor) return fail("history cannot take in commit {}", cursor + 1);
    cursor = raw(reached);
    return {};
  };
  while (cursor < last) ALLOT_TRY(site_->take_turn(advance));
  return {};
}

Result<> ArchiveAccess::write_in_turns(const std::function<Result<bool>()>& write_row) {
  using Clock = std::chrono::steady_clock;
  bool has_more = true;
  Clock::time_point asked;
  const auto write_some = [&]() -> Result<> {
    const Duration waited = std::chrono::floor<Duration>(Clock::now() - asked);
    for (auto rows = std::max(kRowsInATurn, waited.count() * kRowsForAMillisecondWaited);
         has_more && rows > 0; --rows) {
      ALLOT_ASSIGN(has_more, write_row());
    }
    return {};
  };
  for (int turn = 1; has_more; ++turn) {
    asked = Clock::now();
    ALLOT_TRY(site_->take_turn([&] { return history_.transact(write_some); }));
    if (!has_more || turn % kTurnsToACheckpoint == 0) ALLOT_TRY(sql::checkpoint(history_));
  }
  return {};
}

void read_values(const sql::Rows& rows, int first, std::vector<sql::Value>& values) {
  values.clear();
  for (int column = first, end = rows.columns(); column < end; ++column) values.push_back(rows.value(column));
}

}  // namespace allot::store
