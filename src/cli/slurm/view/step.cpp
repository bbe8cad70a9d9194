#include "cli/slurm/view/step.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/task_set.h"

namespace allot::cli::view {
namespace {

// Indexed by pb::StepRequest::Distribution.
constexpr std::array<std::string_view, pb::StepRequest::Distribution_ARRAYSIZE> kLayoutNames{
    "Block", "Cyclic", "Plane", "Arbitrary"};

// A script that catches its signal and exits is judged by its status, whatever became of the job.
pb::JobState script_outcome(const pb::StepResult& result) {
  if (result.has_out_of_memory()) return pb::OUT_OF_MEMORY;
  if (result.signal() != 0) return pb::CANCELLED;
  return result.exit_code() == 0 ? pb::COMPLETED : pb::FAILED;
}

}  // namespace

bool awaits_prolog(const pb::JobRecord& job) {
  return job.stage() == pb::JobRecord::CONTROLLER_PROLOG || job.stage() == pb::JobRecord::NODE_PROLOG;
}

bool has_batch_step(const pb::JobRecord& job, const pb::Submission& submission) {
  return submission.request().holder() == pb::JobRequest::SCRIPT && job.component() == 0 &&
         !job.allocation().shares().empty() && !awaits_prolog(job);
}

std::string status_text(pb::JobState state, std::uint32_t exit_code, std::uint32_t signal) {
  return state == pb::OUT_OF_MEMORY ? "0:125" : fmt::format("{}:{}", exit_code, signal);
}

bool names_job(const pb::JobSelector& selector, const pb::JobRecord& job) {
  const std::uint32_t id = selector.id();
  if (selector.has_component()) return id == job.het_id() && selector.component() == job.component();
  if (!selector.has_tasks()) return id == job.id() || id == job.array_id() || id == job.het_id();
  if (id != job.array_id()) return false;
  return job.has_array_tasks() ||
         TaskSet::parse(selector.tasks()).value_or(TaskSet()).contains(job.array_task());
}

bool names_step(const pb::JobSelector& selector, const pb::JobRecord& job, std::uint32_t step) {
  return (!selector.has_step() || selector.step() == step) && names_job(selector, job);
}

Step::Step(const pb::JobRecord& job, pb::StepRecord record) : job_(&job), record_(std::move(record)) {
  const auto& jobs_shares = job.allocation().shares();
  if (is_numbered()) {
    reach_.mutable_shares()->Swap(record_.mutable_shares());
  } else if (number() == model::kExternStep) {
    reach_ = job.allocation();
  } else if (!jobs_shares.empty()) {
    *reach_.add_shares() = jobs_shares[0];
  }
}

Step Step::batch(const pb::JobRecord& job) {
  const pb::StepResult& result = job.batch_result();
  pb::StepRecord record;
  record.set_step(model::kBatchStep);
  record.set_start_ms(job.start_ms());
  const bool has_ended = job.has_batch_result() || (!model::is_active(job.state()) && !job.completing());
  record.set_state(has_ended ? pb::CANCELLED : pb::RUNNING);
  if (!has_ended) return {job, std::move(record)};

  // A job ends when it is told to, and its script a little later.
  const bool outlasted_job = job.interrupted() || !job.has_end_ms();
  record.set_end_ms(outlasted_job ? std::max(job.end_ms(), result.ended_ms()) : job.end_ms());
  if (job.has_batch_result() && !result.lost()) {
    record.set_state(script_outcome(result));
    record.set_exit_code(result.exit_code());
    record.set_signal(result.signal());
  }
  model::add_usage(*record.mutable_usage(), job.allocation().shares(0).node(), result);
  return {job, std::move(record)};
}

pb::JobState Step::state() const {
  return record_.state() == pb::RUNNING && job_->state() == pb::SUSPENDED ? pb::SUSPENDED : record_.state();
}

std::string Step::status() const {
  if (is_batch() && record_.has_end_ms() && !record_.has_exit_code()) return "";
  return status_text(record_.state(), record_.exit_code(), record_.signal());
}

std::string_view Step::layout() const {
  return is_numbered() ? kLayoutNames.at(request().distribution()) : "Unknown";
}

std::uint32_t Step::time_limit() const {
  return request().time_limit_minutes() > 0 ? request().time_limit_minutes() : kUnlimited;
}

// A job keeps only the total of its pauses, so once it has paused after a step's end, the step's part is
// unknown.
std::chrono::seconds Step::paused(Time now) const {
  using std::chrono::seconds;
  const bool ended_first = is_numbered() && record_.has_end_ms();
  if (ended_first && job_->suspend_changed_ms() > record_.end_ms()) return seconds{0};
  const bool lasted = !ended_first || (job_->has_end_ms() && record_.end_ms() >= job_->end_ms());
  Duration lost{job_->suspended_total_ms() + (lasted ? job_->clock_shift_ms() : 0)};
  if (record_.has_job_run_ms())
    lost -= Duration{record_.start_ms() - job_->start_ms() - record_.job_run_ms()};
  const seconds past = std::max(std::chrono::floor<seconds>(lost), seconds{0});
  if (state() != pb::SUSPENDED) return past;
  return past + whole_seconds(now) - whole_seconds(from_ms(job_->suspend_changed_ms()));
}

std::chrono::seconds Step::run_time(Time now) const {
  const Time end = record_.has_end_ms() ? from_ms(record_.end_ms()) : now;
  const std::chrono::seconds span = whole_seconds(end) - whole_seconds(from_ms(record_.start_ms()));
  return std::max(span - paused(now), std::chrono::seconds{0});
}

std::uint32_t Step::tasks() const {
  if (!is_numbered()) return nodes();
  std::uint32_t tasks = 0;
  for (const pb::NodeShare& share : reach_.shares()) tasks += share.tasks();
  return tasks;
}

model::TresTotals Step::tres() const {
  model::TresTotals totals = model::allocated_tres(reach_);
  if (number() != model::kExternStep) totals.erase("billing");
  return totals;
}

}  // namespace allot::cli::view
