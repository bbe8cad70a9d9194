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

constexpr int kJobsSoughtAtOnce = 64;

constexpr std::string_view kReplaceStep = R"(
    ON CONFLICT (job_key, attempt, step) DO UPDATE SET
        name = excluded.name, state = excluded.state, start_ms = excluded.start_ms, end_ms = excluded.end_ms,
        exit_code = excluded.exit_code, signal = excluded.signal, cpu_us = excluded.cpu_us,
        max_rss_kib = excluded.max_rss_kib, read_bytes = excluded.read_bytes,
        written_bytes = excluded.written_bytes, record = excluded.record)";

using SharedRows = std::shared_ptr<const HistoryRows>;

// The first stage. It has connections of its own, and only reads.
class RowSource {
 public:
  static Result<RowSource> open(const Location& location) {
    ALLOT_ASSIGN(sql::Database state, open_state(location, sql::Access::read));
    ALLOT_ASSIGN(sql::Database history, open_history(location, sql::Access::read));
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
    ALLOT_ASSIGN(sql::Statement select,
                 history_.prepare("SELECT record FROM attempts WHERE span = 0", sql::Reading::in_parts));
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

class SqlHistoryWriter final : public HistoryWriter {
 public:
  SqlHistoryWriter(sql::Database history, RowSource source)
      : history_(std::move(history)), source_(std::move(source)) {}

  Result<> prepare(const std::string& directory);
  Result<CommitNumber> advance() override;

 private:
  Result<> write(const HistoryRows& rows);
  Result<> erase(std::span<const AttemptKey> attempts);
  Result<> take_back_usage(std::span<const AttemptKey> attempts, UsageChanges& usage);

  sql::Database history_;
  sql::Inserter submissions_, attempts_, steps_;
  StoredSubmissions stored_;
  sql::Statement select_ended_attempts_, erase_attempt_, set_cursor_;
  std::uint64_t cursor_ = 0;

  RowSource source_;
  std::future<Result<SharedRows>> ahead_;  // While valid, it has the use of `source_`. Discarding it waits.
};

Result<> SqlHistoryWriter::prepare(const std::string& directory) {
  ALLOT_ASSIGN(cursor_, history_.integer("SELECT cursor FROM progress"));
  ALLOT_ASSIGN(const std::uint64_t last, source_.last_commit());
  if (cursor_ > last) {
    return fail(
        "{}: history.db has reached commit {} but state.db ends at {}, so new jobs would overwrite old "
        "ones; put back the state.db that belongs with it, or move history.db* elsewhere",
        directory, cursor_, last);
  }
  ALLOT_ASSIGN(submissions_, sql::Inserter::prepare(history_, "submissions", HistoryRows::kSubmissionColumns,
                                                    "ON CONFLICT DO NOTHING"));
  ALLOT_ASSIGN(attempts_, sql::Inserter::prepare(history_, "attempts", HistoryRows::kAttemptColumns));
  ALLOT_ASSIGN(steps_, sql::Inserter::prepare(history_, "steps", HistoryRows::kStepColumns, kReplaceStep));
  ALLOT_ASSIGN(stored_, StoredSubmissions::prepare(history_));
  ALLOT_ASSIGN(select_ended_attempts_,
               history_.prepare(fmt::format("SELECT record FROM attempts WHERE job_key IN ({}) AND +span > 0",
                                            sql::placeholders(kJobsSoughtAtOnce))));
  ALLOT_ASSIGN(erase_attempt_, history_.prepare("DELETE FROM attempts WHERE job_key = ? AND attempt = ?"));
  ALLOT_ASSIGN(set_cursor_, history_.prepare("UPDATE progress SET cursor = ?"));
  return {};
}

Result<CommitNumber> SqlHistoryWriter::advance() {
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

Result<> SqlHistoryWriter::write(const HistoryRows& rows) {
  // A server may have committed the last run although we saw it fail.
  ALLOT_ASSIGN(const std::uint64_t stored,
               history_.integer(history_.is_sqlite() ? "SELECT cursor FROM progress"
                                                     : "SELECT cursor FROM progress FOR UPDATE"));
  if (std::exchange(cursor_, stored) != stored) return fail("history had already reached commit {}", stored);
  ALLOT_TRY(erase(rows.superseded));
  ALLOT_TRY(submissions_.insert(rows.submissions));
  ALLOT_TRY(attempts_.insert(rows.attempts));
  ALLOT_TRY(steps_.insert(rows.steps));
  ALLOT_TRY(rows.usage.write(history_));
  ALLOT_TRY(write_happenings(history_, rows.run.happenings));
  return set_cursor_.run({rows.run.through});
}

Result<> SqlHistoryWriter::erase(std::span<const AttemptKey> attempts) {
  ALLOT_ASSIGN(const std::uint64_t newest_job, history_.integer("SELECT max(job_key) FROM attempts"));
  const auto stored_end = std::ranges::upper_bound(attempts, newest_job, {}, &AttemptKey::job_key);
  UsageChanges usage;
  for (std::span rest(attempts.begin(), stored_end); !rest.empty();) {
    const std::span some = rest.first(std::min<std::size_t>(rest.size(), kJobsSoughtAtOnce));
    rest = rest.subspan(some.size());
    ALLOT_TRY(take_back_usage(some, usage));
    for (const AttemptKey key : some) ALLOT_TRY(erase_attempt_.run({key.job_key, key.attempt}));
  }
  return usage.write(history_);
}

// Of those that had ended, which few have.
Result<> SqlHistoryWriter::take_back_usage(std::span<const AttemptKey> attempts, UsageChanges& usage) {
  std::array<sql::Value, kJobsSoughtAtOnce> jobs;
  jobs.fill(attempts.front().job_key);
  std::ranges::transform(attempts, jobs.begin(), &AttemptKey::job_key);
  pb::JobRecord ended;
  pb::Submission submission;
  sql::Rows rows = select_ended_attempts_.query(jobs);
  while (rows.next()) {
    ALLOT_TRY(rows.parse(0, ended));
    if (std::ranges::count(attempts, AttemptKey{ended.key(), ended.attempt()}) == 0) continue;
    ALLOT_ASSIGN(const bool found, stored_.read(ended.submission_key(), submission));
    if (found) usage.take_back(ended, submission);
  }
  return rows.status();
}

}  // namespace

Result<std::unique_ptr<HistoryWriter>> HistoryWriter::open(const Location& location) {
  ALLOT_ASSIGN(sql::Database history, open_history(location, sql::Access::write));
  ALLOT_ASSIGN(RowSource source, RowSource::open(location));
  auto writer = std::make_unique<SqlHistoryWriter>(std::move(history), std::move(source));
  ALLOT_TRY(writer->prepare(location.directory));
  return writer;
}

}  // namespace allot::store
