// Taking in a run of commits has two stages: decoding it into rows, and writing those. While history is more
// than a run behind, the next run is decoded on another thread as this one is written and synced.

#include <algorithm>
#include <future>

#include "store/happenings.h"
#include "store/history.h"
#include "store/history_rows.h"
#include "store/schema.h"

namespace allot::store {
namespace {

using SharedRows = std::shared_ptr<const HistoryRows>;

// The first stage. It has connections of its own, and only reads.
class RowSource {
 public:
  static Result<RowSource> open(const std::string& directory) {
    ALLOT_ASSIGN(sql::Database state, open_state(directory, sql::Access::read));
    ALLOT_ASSIGN(sql::Database history, open_history(directory, sql::Access::read));
    ALLOT_ASSIGN(StoredSubmissions stored, StoredSubmissions::prepare(history));
    return RowSource(std::move(state), std::move(history), std::move(stored));
  }

  Result<std::int64_t> last_commit() { return last_commit_in(state_); }

  Result<SharedRows> rows_after(std::uint64_t cursor, const HistoryRun* being_written = nullptr) {
    auto rows = std::make_shared<HistoryRows>();
    ALLOT_ASSIGN(rows->run, read_run(state_, cursor));
    if (rows->run.skips_commits) ALLOT_TRY(end_open_attempts(rows->run));
    ALLOT_TRY(decode_run(*rows, being_written, stored_));
    return rows;
  }

 private:
  RowSource(sql::Database state, sql::Database history, StoredSubmissions stored)
      : state_(std::move(state)), history_(std::move(history)), stored_(std::move(stored)) {}

  // An attempt whose end was in the lost commits would be counted as running for ever. So each open one is
  // ended with no time used, by a record that anything else in the run or after it supersedes.
  Result<> end_open_attempts(HistoryRun& run) {
    ALLOT_ASSIGN(sql::Statement select, history_.prepare("SELECT record FROM attempts WHERE span = 0"));
    pb::JobRecord job;
    sql::Rows rows = select.query();
    while (rows.next()) {
      ALLOT_TRY(rows.parse(0, job));
      job.set_state(pb::CANCELLED);
      job.clear_suspended_total_ms();
      job.clear_clock_shift_ms();
      job.set_end_ms(std::max(job.submit_ms(), job.start_ms()));
      run.jobs[job.key()].past.push_back(job.SerializeAsString());
    }
    return rows.status();
  }

  sql::Database state_, history_;
  StoredSubmissions stored_;
};

class SqliteHistoryWriter final : public HistoryWriter {
 public:
  SqliteHistoryWriter(sql::Database history, RowSource source)
      : history_(std::move(history)), source_(std::move(source)) {}

  Result<> prepare(const std::string& directory);
  Result<CommitNumber> advance() override;

 private:
  Result<> write(const HistoryRows& rows);
  Result<> erase(std::span<const AttemptKey> attempts);
  Result<> take_back_usage(AttemptKey key, UsageChanges& usage);

  sql::Database history_;
  sql::Inserter submissions_, attempts_, steps_;
  StoredSubmissions stored_;
  sql::Statement select_ended_attempt_, erase_attempt_, set_cursor_;
  std::uint64_t cursor_ = 0;

  RowSource source_;
  std::future<Result<SharedRows>> ahead_;  // While valid, it has the use of `source_`. Discarding it waits.
};

Result<> SqliteHistoryWriter::prepare(const std::string& directory) {
  ALLOT_ASSIGN(cursor_, history_.integer("SELECT cursor FROM progress"));
  ALLOT_ASSIGN(const std::uint64_t last, source_.last_commit());
  if (cursor_ > last) {
    return fail(
        "{}: history.db has reached commit {} but state.db ends at {}, so new jobs would overwrite old "
        "ones; put back the state.db that belongs with it, or move history.db* elsewhere",
        directory, cursor_, last);
  }
  ALLOT_ASSIGN(submissions_, sql::Inserter::prepare(history_, "INSERT OR IGNORE INTO submissions",
                                                    HistoryRows::kSubmissionColumns));
  ALLOT_ASSIGN(attempts_, sql::Inserter::prepare(history_, "INSERT OR FAIL INTO attempts",
                                                 HistoryRows::kAttemptColumns));
  ALLOT_ASSIGN(steps_,
               sql::Inserter::prepare(history_, "INSERT OR REPLACE INTO steps", HistoryRows::kStepColumns));
  ALLOT_ASSIGN(stored_, StoredSubmissions::prepare(history_));
  ALLOT_ASSIGN(
      select_ended_attempt_,
      history_.prepare("SELECT record FROM attempts WHERE job_key = ? AND attempt = ? AND span > 0"));
  ALLOT_ASSIGN(erase_attempt_, history_.prepare("DELETE FROM attempts WHERE job_key = ? AND attempt = ?"));
  ALLOT_ASSIGN(set_cursor_, history_.prepare("UPDATE progress SET cursor = ?"));
  return {};
}

Result<CommitNumber> SqliteHistoryWriter::advance() {
  ALLOT_ASSIGN(const SharedRows rows, ahead_.valid() ? ahead_.get() : source_.rows_after(cursor_));
  if (rows->run.through == cursor_) return CommitNumber{cursor_};
  if (rows->run.has_sequel)
    ahead_ = std::async([this, rows] { return source_.rows_after(rows->run.through, &rows->run); });

  if (const Result<> written = history_.transact([&] { return write(*rows); }); !written) {
    ahead_ = {};
    return Failed(written.error());
  }
  cursor_ = rows->run.through;
  return CommitNumber{cursor_};
}

Result<> SqliteHistoryWriter::write(const HistoryRows& rows) {
  ALLOT_TRY(erase(rows.superseded));
  ALLOT_TRY(submissions_.insert(rows.submissions));
  ALLOT_TRY(attempts_.insert(rows.attempts));
  ALLOT_TRY(steps_.insert(rows.steps));
  ALLOT_TRY(rows.usage.write(history_));
  ALLOT_TRY(write_happenings(history_, rows.run.happenings));
  return set_cursor_.run({rows.run.through});
}

Result<> SqliteHistoryWriter::erase(std::span<const AttemptKey> attempts) {
  ALLOT_ASSIGN(const std::uint64_t newest_job, history_.integer("SELECT max(job_key) FROM attempts"));
  UsageChanges usage;
  for (const AttemptKey key : attempts) {
    if (key.job_key > newest_job) continue;
    ALLOT_TRY(take_back_usage(key, usage));
    ALLOT_TRY(erase_attempt_.run({key.job_key, key.attempt}));
  }
  return usage.write(history_);
}

Result<> SqliteHistoryWriter::take_back_usage(AttemptKey key, UsageChanges& usage) {
  sql::Rows rows = select_ended_attempt_.query({key.job_key, key.attempt});
  if (!rows.next()) return rows.status();
  pb::JobRecord replaced;
  pb::Submission submission;
  ALLOT_TRY(rows.parse(0, replaced));
  ALLOT_ASSIGN(const bool found, stored_.read(replaced.submission_key(), submission));
  if (found) usage.take_back(replaced, submission);
  return {};
}

}  // namespace

Result<std::unique_ptr<HistoryWriter>> HistoryWriter::open(const std::string& directory) {
  ALLOT_ASSIGN(sql::Database history, open_history(directory, sql::Access::write));
  ALLOT_ASSIGN(RowSource source, RowSource::open(directory));
  auto writer = std::make_unique<SqliteHistoryWriter>(std::move(history), std::move(source));
  ALLOT_TRY(writer->prepare(directory));
  return writer;
}

}  // namespace allot::store
