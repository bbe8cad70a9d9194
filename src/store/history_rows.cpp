#include "store/history_rows.h"

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "model/job_facts.h"
#include "store/schema.h"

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

class RunDecoder {
 public:
  RunDecoder(HistoryRows& rows, const HistoryRun* before, StoredSubmissions& stored)
      : rows_(rows), before_(before), stored_(stored), next_submission_(rows.run.submissions.cbegin()) {}

  Result<> decode() {
    rows_.submissions.reserve(rows_.run.submissions.size() * HistoryRows::kSubmissionColumns);
    rows_.attempts.reserve(rows_.run.jobs.size() * HistoryRows::kAttemptColumns);
    for (const auto& [key, records] : rows_.run.jobs) {
      first_superseded_ = rows_.superseded.size();
      if (!records.current.empty()) ALLOT_TRY(take_unless_superseded(records.current));
      for (const std::string& value : std::views::reverse(records.past))
        ALLOT_TRY(take_unless_superseded(value));
    }
    for (const auto& [key, value] : rows_.run.steps) ALLOT_TRY(add_step(value));
    return add_submissions_through(UINT64_MAX);
  }

 private:
  // A job's records come newest first, and the first word on each attempt stands.
  Result<> take_unless_superseded(const std::string& value) {
    if (!job_.ParseFromString(value)) return fail("the log holds a damaged job record");
    if (job_.requeue_withdrawn()) supersede(job_.attempt() + 1);
    if (!supersede(job_.attempt())) return {};

    // Each submission is added just before the first job that names it, and so is usually decoded once.
    ALLOT_TRY(add_submissions_through(job_.submission_key()));
    ALLOT_ASSIGN(const bool found, find_submission(job_.submission_key()));
    if (found) {
      add_attempt(value);
    } else {
      log::warning("job {} is left out of history, which has lost its submission", job_.id());
    }
    return {};
  }

  // False if a newer record has done so already.
  bool supersede(std::uint32_t attempt) {
    const auto of_this_job = std::span(rows_.superseded).subspan(first_superseded_);
    if (std::ranges::count(of_this_job, attempt, &AttemptKey::attempt) > 0) return false;
    rows_.superseded.push_back({job_.key(), attempt});
    return true;
  }

  Result<> decode_submission(const std::string& value) {
    if (!submission_.ParseFromString(value)) return fail("the log holds a damaged submission");
    return {};
  }

  Result<> add_submissions_through(std::uint64_t key) {
    for (; next_submission_ != rows_.run.submissions.cend() && next_submission_->first <= key;
         ++next_submission_) {
      const std::string& value = next_submission_->second;
      ALLOT_TRY(decode_submission(value));
      const pb::JobRequest& request = submission_.request();
      rows_.submissions.add({submission_.key(), rows_.run.cluster, submission_.user(), submission_.gid(),
                             request.name(), null_if_empty(request.account()), null_if_empty(request.qos()),
                             null_if_empty(request.wckey()), null_if_empty(request.reservation()),
                             null_if_empty(request.resources().licenses()), sql::Blob{value},
                             submission_.association_id()});
    }
    return {};
  }

  // Leaves it in `submission_`.
  Result<bool> find_submission(std::uint64_t key) {
    if (submission_.has_key() && submission_.key() == key) return true;
    for (const HistoryRun* run : {&std::as_const(rows_.run), before_}) {
      if (run == nullptr) continue;
      if (const auto found = run->submissions.find(key); found != run->submissions.end()) {
        ALLOT_TRY(decode_submission(found->second));
        return true;
      }
    }
    return stored_.read(key, submission_);
  }

  // `value` is `job_`, encoded.
  void add_attempt(const std::string& value) {
    using sql::null_unless;
    rows_.usage.add(job_, submission_);
    const pb::StepResult& batch = job_.batch_result();
    const bool reported = job_.has_batch_result();
    rows_.attempts.add({
        job_.key(),
        job_.attempt(),
        job_.id(),
        null_unless(job_.has_array_id(), job_.array_id()),
        job_.has_array_task() ? std::int64_t{job_.array_task()} : kNoTask,
        job_.submission_key(),
        submission_.uid(),
        model::partition_of(job_, submission_),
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
        null_unless(job_.has_het_id(), job_.het_id()),
        null_if_empty(job_.qos()),
        job_.has_end_ms() ? sql::Value() : asked_cpus(job_, submission_),
    });
  }

  Result<> add_step(const std::string& value) {
    using sql::null_unless;
    if (!step_.ParseFromString(value)) return fail("the log holds a damaged step record");
    if (step_.is_hidden()) return {};
    const pb::StepUsage& usage = step_.usage();
    const bool measured = usage.tasks() > 0;
    rows_.steps.add({
        step_.job_key(),
        step_.attempt(),
        step_.step(),
        null_if_empty(step_.request().name()),
        model::state_name(step_.state()),
        step_.start_ms(),
        step_.end_ms(),
        null_unless(step_.has_end_ms(), step_.exit_code()),
        null_unless(step_.has_end_ms(), step_.signal()),
        null_unless(measured, usage.user_cpu_us() + usage.system_cpu_us()),
        null_unless(measured, usage.max_rss_kib().most().value()),
        null_unless(measured, usage.read_bytes().total()),
        null_unless(measured, usage.written_bytes().total()),
        sql::Blob{value},
    });
    return {};
  }

  HistoryRows& rows_;
  const HistoryRun* before_;
  StoredSubmissions& stored_;
  decltype(HistoryRun::submissions)::const_iterator next_submission_;
  std::size_t first_superseded_ = 0;  // The first of the job in hand.

  // The last of each decoded. Reusing them saves allocations, and an array's tasks share a submission.
  pb::Submission submission_;
  pb::JobRecord job_;
  pb::StepRecord step_;
};

}  // namespace

Result<StoredSubmissions> StoredSubmissions::prepare(sql::Database& history) {
  StoredSubmissions stored;
  ALLOT_ASSIGN(stored.select_,
               history.prepare("SELECT submission FROM submissions WHERE submission_key = ?"));
  return stored;
}

Result<bool> StoredSubmissions::read(std::uint64_t key, pb::Submission& submission) {
  sql::Rows rows = select_.query({key});
  if (!rows.next()) {
    ALLOT_TRY(rows.status());
    return false;
  }
  ALLOT_TRY(rows.parse(0, submission));
  return true;
}

Result<> decode_run(HistoryRows& rows, const HistoryRun* before, StoredSubmissions& stored) {
  return RunDecoder(rows, before, stored).decode();
}

}  // namespace allot::store
