#include "work/efficiency.h"

#include <map>

#include "base/limits.h"
#include "base/task_set.h"
#include "model/job_facts.h"
#include "model/recorded.h"
#include "model/selector.h"
#include "model/step.h"
#include "model/use/job_use.h"

namespace allot::work {
namespace {

std::optional<double> times(std::optional<std::uint64_t> figure, double factor) {
  return figure ? std::optional(static_cast<double>(*figure) * factor) : std::nullopt;
}

// Keeps the one attempt that is sought, out of the pages of a history query.
class AttemptFinder {
 public:
  explicit AttemptFinder(const pb::JobSelector& selector) : selector_(selector) {}

  void take(const pb::Reply& reply) {
    const pb::JobPage& page = reply.job_page();
    cluster_ = reply.cluster();
    now_ms_ = reply.now_ms();
    for (const pb::JobRecord& job : page.jobs()) consider(job);
    if (!job_) return;
    for (const pb::Submission& submission : page.submissions()) {
      if (submission.key() == job_->submission_key()) submission_ = submission;
    }
    for (const pb::StepRecord& step : page.steps()) {
      if (step.job_key() == job_->key() && step.attempt() == job_->attempt()) steps_[step.step()] = step;
    }
  }

  Result<Efficiency> finish() {
    if (!job_) return fail(Fault::invalid_job_id, "there is no job {}", model::selector_label(selector_));
    std::vector<pb::StepRecord> steps;
    steps.reserve(steps_.size());
    for (auto& [number, step] : steps_) steps.push_back(std::move(step));
    Efficiency found = efficiency_of(*job_, submission_, steps, now_ms_);
    found.cluster = cluster_;
    return found;
  }

 private:
  // Ids wrap, and a job may be requeued between two pages.
  void consider(const pb::JobRecord& job) {
    if (!selector_.has_tasks() && !selector_.has_component() && job.id() != selector_.id()) return;
    const auto age = [](const pb::JobRecord& each) {
      return std::tuple(each.submit_ms(), each.has_array_task(), each.key(), each.attempt());
    };
    if (job_ && age(job) < age(*job_)) return;
    if (job_ && age(job) != age(*job_)) steps_.clear();
    job_ = job;
  }

  const pb::JobSelector& selector_;
  std::optional<pb::JobRecord> job_;
  pb::Submission submission_;
  std::map<std::uint32_t, pb::StepRecord> steps_;
  std::string cluster_;
  std::int64_t now_ms_ = 0;
};

}  // namespace

// As sacct has it: a script that was ended for the job's sake has not failed.
std::optional<std::uint32_t> Efficiency::exit_code() const {
  if (!job.has_end_ms()) return std::nullopt;
  return job.interrupted() ? 0 : job.batch_result().exit_code();
}

Efficiency efficiency_of(const pb::JobRecord& job, const pb::Submission& submission,
                         std::span<const pb::StepRecord> steps, std::int64_t now_ms) {
  Efficiency run{.job = job, .submission = submission, .cpus = submission.sizing().cpus()};
  if (!job.has_start_ms() || job.allocation().shares().empty()) return run;
  model::JobUse use(job, submission);
  for (const pb::StepRecord& step : steps) use.add(step);

  const std::chrono::duration<double> ran =
      model::end_of_usage(job, from_ms(now_ms)) - from_ms(job.start_ms());
  const double seconds = std::max(ran.count(), 0.0);
  run.cpus = model::total_cpus(job.allocation());
  run.gpus = model::total_gpus(job.allocation());
  run.time.used = seconds;
  if (job.time_limit_minutes() != kUnlimited) run.time.held = 60.0 * job.time_limit_minutes();
  run.cpu = {times(run.cpus, seconds), times(use.cpu_us(), 1e-6)};
  run.gpu = {times(run.gpus, seconds), times(use.gpu_busy_ms(), 1e-3)};
  run.memory = {times(model::total_memory_mib(job.allocation()), limits::kMiB),
                times(use.memory_kib(), 1024)};
  if (run.gpu.used) run.gpu.used = std::min(run.gpu.used, run.gpu.held);
  run.node_memory_kib = use.node_memory_kib();
  run.gpu_memory_kib = use.gpu_memory_kib();
  run.energy_millijoules = use.energy_millijoules();
  run.ran_tasks = use.ran_tasks() || job.steps_made() > 0;
  return run;
}

Result<Efficiency> ask_for_efficiency(model::Asker& controller, std::string_view id) {
  ALLOT_ASSIGN(const pb::JobSelector selector, model::parse_job_selector(id));
  const bool is_one_task = TaskSet::parse(selector.tasks()).value_or(TaskSet()).size() == 1;
  if (selector.has_tasks() ? !is_one_task : id.ends_with('*'))
    return fail("'{}' names several jobs; name one, as 12, 12_3 or 12+1", id);
  pb::Request request;
  *request.mutable_history_query()->mutable_filter()->add_jobs() = selector;
  request.mutable_history_query()->set_with_steps(true);
  AttemptFinder finder(selector);
  ALLOT_TRY(
      controller.for_each_page(std::move(request), [&](const pb::Reply& reply) { finder.take(reply); }));
  return finder.finish();
}

}  // namespace allot::work
