#include <algorithm>

#include "base/log.h"
#include "model/job_facts.h"
#include "store/history.h"
#include "store/inserter.h"
#include "store/log_follower.h"
#include "store/schema.h"
#include "store/usage.h"

namespace allot::store {
namespace {

int span_of(const pb::JobRecord& job) {
  if (!job.has_end_ms()) return 0;
  std::int64_t first = job.submit_ms();
  if (job.has_eligible_ms()) first = std::min(first, job.eligible_ms());
  if (job.has_start_ms()) first = std::min(first, job.start_ms());
  const Duration life{job.end_ms() - first};
  return 1 + static_cast<int>(std::ranges::lower_bound(kSpanLimits, life) - kSpanLimits.begin());
}

sql::Value null_if_empty(const std::string& text) { return sql::null_unless(!text.empty(), text); }

class SqliteHistoryWriter final : public HistoryWriter {
 public:
  SqliteHistoryWriter(sql::Database state, sql::Database history)
      : state_(std::move(state)), history_(std::move(history)) {}

  Result<> prepare(const std::string& directory);
  Result<CommitNumber> advance() override;

 private:
  Result<> write(const HistoryRun& run);
  Result<const pb::Submission*> submission_for(std::uint64_t key);
  Result<> insert_submission(const std::string& value, const std::string& cluster);
  Result<> take_back_usage(std::uint32_t attempt, UsageChanges& usage);
  Result<> erase_attempt(std::uint32_t attempt, UsageChanges& usage);
  Result<> insert_attempt(const std::string& value, UsageChanges& usage);

  sql::Database state_;
  sql::Database history_;
  sql::Inserter submissions_, attempts_;
  sql::Statement select_submission_, select_ended_attempt_, erase_attempt_, set_cursor_;
  std::uint64_t cursor_ = 0;

  // The last of each decoded. Reusing them saves allocations, and an array's tasks share a submission.
  pb::Submission submission_;
  pb::JobRecord job_;
};

Result<> SqliteHistoryWriter::prepare(const std::string& directory) {
  ALLOT_ASSIGN(cursor_, history_.integer("SELECT cursor FROM progress"));
  ALLOT_ASSIGN(const std::uint64_t last,
               state_.integer("SELECT ifnull((SELECT max(number) FROM commits), folded) FROM checkpoint"));
  if (cursor_ > last) {
    return fail(
        "{}: history.db has reached commit {} but state.db ends at {}, so new jobs would overwrite old "
        "ones; put back the state.db that belongs with it, or move history.db* elsewhere",
        directory, cursor_, last);
  }
  ALLOT_ASSIGN(submissions_, sql::Inserter::prepare(history_, "INSERT OR IGNORE INTO submissions", 11));
  ALLOT_ASSIGN(attempts_, sql::Inserter::prepare(history_, "INSERT OR FAIL INTO attempts", 22));
  ALLOT_ASSIGN(select_submission_,
               history_.prepare("SELECT submission FROM submissions WHERE submission_key = ?"));
  ALLOT_ASSIGN(
      select_ended_attempt_,
      history_.prepare("SELECT record FROM attempts WHERE job_key = ? AND attempt = ? AND span > 0"));
  ALLOT_ASSIGN(erase_attempt_, history_.prepare("DELETE FROM attempts WHERE job_key = ? AND attempt = ?"));
  ALLOT_ASSIGN(set_cursor_, history_.prepare("UPDATE progress SET cursor = ?"));
  return {};
}

Result<CommitNumber> SqliteHistoryWriter::advance() {
  ALLOT_ASSIGN(const HistoryRun run, read_run(state_, cursor_));
  if (run.through != cursor_) ALLOT_TRY(history_.transact([&] { return write(run); }));
  cursor_ = run.through;
  return CommitNumber{cursor_};
}

Result<> SqliteHistoryWriter::write(const HistoryRun& run) {
  ALLOT_ASSIGN(const std::uint64_t newest_job, history_.integer("SELECT max(job_key) FROM attempts"));
  submissions_.discard();  // What a failed call may have left.
  attempts_.discard();
  submission_.Clear();
  UsageChanges usage;

  // Each submission goes in just before the first job that names it, and so is usually decoded once.
  auto submission = run.submissions.begin();
  const auto insert_submissions_through = [&](std::uint64_t key) -> Result<> {
    for (; submission != run.submissions.end() && submission->first <= key; ++submission) {
      ALLOT_TRY(insert_submission(submission->second, run.cluster));
    }
    return {};
  };
  const auto apply = [&](const std::string& value, bool may_replace) -> Result<> {
    if (!job_.ParseFromString(value)) return fail("the log holds a damaged job record");
    if (may_replace) ALLOT_TRY(erase_attempt(job_.attempt(), usage));
    if (job_.requeue_withdrawn()) ALLOT_TRY(erase_attempt(job_.attempt() + 1, usage));
    ALLOT_TRY(insert_submissions_through(job_.submission_key()));
    return insert_attempt(value, usage);
  };
  for (const auto& [key, records] : run.jobs) {
    const bool may_replace = key <= newest_job || !records.past.empty();
    for (const std::string& value : records.past) ALLOT_TRY(apply(value, may_replace));
    if (!records.current.empty()) ALLOT_TRY(apply(records.current, may_replace));
  }
  ALLOT_TRY(insert_submissions_through(UINT64_MAX));
  ALLOT_TRY(submissions_.flush());
  ALLOT_TRY(attempts_.flush());
  ALLOT_TRY(usage.write(history_));
  return set_cursor_.run({run.through});
}

Result<> SqliteHistoryWriter::insert_submission(const std::string& value, const std::string& cluster) {
  if (!submission_.ParseFromString(value)) return fail("the log holds a damaged submission");
  const pb::JobRequest& request = submission_.request();
  return submissions_.add({submission_.key(), cluster, submission_.user(), submission_.gid(), request.name(),
                           null_if_empty(request.account()), null_if_empty(request.qos()),
                           null_if_empty(request.wckey()), null_if_empty(request.reservation()),
                           null_if_empty(request.resources().licenses()), sql::Blob{value}});
}

// Null if history has none with that key.
Result<const pb::Submission*> SqliteHistoryWriter::submission_for(std::uint64_t key) {
  if (submission_.has_key() && submission_.key() == key) return &submission_;
  ALLOT_TRY(submissions_.flush());
  sql::Rows rows = select_submission_.query({key});
  if (!rows.next()) {
    ALLOT_TRY(rows.status());
    return nullptr;
  }
  ALLOT_TRY(rows.parse(0, submission_));
  return &submission_;
}

Result<> SqliteHistoryWriter::take_back_usage(std::uint32_t attempt, UsageChanges& usage) {
  sql::Rows rows = select_ended_attempt_.query({job_.key(), attempt});
  if (!rows.next()) return rows.status();
  pb::JobRecord replaced;
  ALLOT_TRY(rows.parse(0, replaced));
  ALLOT_ASSIGN(const pb::Submission* submission, submission_for(replaced.submission_key()));
  if (submission != nullptr) usage.take_back(replaced, *submission);
  return {};
}

// Removes that attempt of `job_`, if history has it.
Result<> SqliteHistoryWriter::erase_attempt(std::uint32_t attempt, UsageChanges& usage) {
  ALLOT_TRY(attempts_.flush());
  ALLOT_TRY(take_back_usage(attempt, usage));
  return erase_attempt_.run({job_.key(), attempt});
}

// `value` is `job_`, encoded.
Result<> SqliteHistoryWriter::insert_attempt(const std::string& value, UsageChanges& usage) {
  using sql::null_unless;
  ALLOT_ASSIGN(const pb::Submission* submission, submission_for(job_.submission_key()));
  if (submission == nullptr) {
    log::warning("job {} is left out of history, which has lost its submission", job_.id());
    return {};
  }
  usage.add(job_, *submission);
  const pb::StepResult& batch = job_.batch_result();
  const bool reported = job_.has_batch_result();
  return attempts_.add({
      job_.key(),
      job_.attempt(),
      job_.id(),
      null_unless(job_.has_array_id(), job_.array_id()),
      job_.has_array_task() ? std::int64_t{job_.array_task()} : kNoTask,
      job_.submission_key(),
      submission->uid(),
      model::partition_of(job_, *submission),
      model::state_name(job_.state()),
      job_.submit_ms(),
      null_unless(job_.has_eligible_ms(), job_.eligible_ms()),
      null_unless(job_.has_start_ms(), job_.start_ms()),
      job_.end_ms(),
      span_of(job_),
      job_.suspended_total_ms(),
      null_if_empty(model::node_list(job_.allocation())),
      model::total_cpus(job_.allocation()),
      null_unless(reported, batch.exit_code()),
      null_unless(reported, batch.signal()),
      null_unless(reported, batch.user_cpu_us() + batch.system_cpu_us()),
      null_unless(reported, batch.max_rss_kib()),
      sql::Blob{value},
  });
}

}  // namespace

Result<std::unique_ptr<HistoryWriter>> HistoryWriter::open(const std::string& directory) {
  ALLOT_ASSIGN(sql::Database state, open_state(directory, sql::Access::read));
  ALLOT_ASSIGN(sql::Database history, open_history(directory, sql::Access::write));
  auto writer = std::make_unique<SqliteHistoryWriter>(std::move(state), std::move(history));
  ALLOT_TRY(writer->prepare(directory));
  return writer;
}

}  // namespace allot::store
