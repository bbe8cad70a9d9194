// Puts each attempt together from the pages of a query, and writes it.

#include "cli/slurm/sacct/json.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <memory>

#include "api/reply.h"
#include "cli/slurm/sacct/fetch.h"
#include "cli/slurm/sacct/json_shapes.h"
#include "cli/slurm/sacct/selection.h"

namespace allot::cli::sacct {
namespace {

// A bit for each job, so that a listing of millions takes little memory.
class WrittenJobs {
 public:
  void insert(std::size_t cluster, std::uint64_t number, std::uint32_t attempt) {
    blocks_[{cluster, attempt, number / kBlock}].set(number % kBlock);
  }

  bool contains(std::size_t cluster, std::uint64_t number, std::uint32_t attempt) const {
    const auto block = blocks_.find({cluster, attempt, number / kBlock});
    return block != blocks_.end() && block->second.test(number % kBlock);
  }

 private:
  static constexpr std::size_t kBlock = 1024;
  std::map<std::tuple<std::size_t, std::uint32_t, std::uint64_t>, std::bitset<kBlock>> blocks_;
};

class JobWriter {
 public:
  using Name =
      std::tuple<std::size_t, std::uint32_t, std::uint64_t, std::uint32_t>;  // Cluster, id, key, attempt.

  JobWriter(const PastJobs& jobs, api::Items& items) : jobs_(jobs), items_(items) {}

  Result<> add_page(const pb::Reply& reply) {
    const pb::JobPage& page = reply.job_page();
    auto context = std::make_shared<Context>(Context{.settings = jobs_.settings});
    context->take_in(jobs_.query, reply);
    std::map<std::uint64_t, std::shared_ptr<const pb::Submission>> submissions;
    for (const pb::Submission& each : page.submissions())
      submissions[each.key()] = std::make_shared<const pb::Submission>(each);
    std::multimap<std::pair<std::uint64_t, std::uint32_t>, const pb::StepRecord*> steps;
    for (const pb::StepRecord& step : page.steps())
      steps.emplace(std::pair(step.job_key(), step.attempt()), &step);

    std::optional<Name> last;
    for (const pb::JobRecord& job : page.jobs()) {
      const auto& submission = submissions[job.submission_key()];
      if (!submission) return fail("the controller sent job {} without its submission", job.id());
      last = name_of(reply.cluster(), job);
      const Line line{job, *submission, *context};
      const auto [cluster, id, key, attempt] = *last;
      if (written_.contains(cluster, jobs_.settings.duplicates ? key : id, attempt) || !passes_filters(line))
        continue;
      Run& run = runs_[*last];
      if (identity(job) < identity(run.job)) continue;
      if (identity(job) != identity(run.job)) run.steps.clear();
      run = {job, submission, context, wanted_lines(line), std::move(run.steps)};
      for (auto [step, end] = steps.equal_range(identity(job)); step != end; ++step)
        run.steps[view::step_order(step->second->step())] = *step->second;
    }
    if (!jobs_.is_sorted) write_all_but(last);  // Its steps may go on in the next page.
    return {};
  }

  void write_all_but(const std::optional<Name>& kept) {
    auto held = kept ? runs_.extract(*kept) : Runs::node_type();
    std::vector<const Run*> sorted;
    for (const auto& [name, run] : runs_) {
      sorted.push_back(&run);
      const auto [cluster, id, key, attempt] = name;
      written_.insert(cluster, jobs_.settings.duplicates ? key : id, attempt);
    }
    std::ranges::stable_sort(sorted, {}, [](const Run* run) { return place_in_report(run->job); });
    for (const Run* run : sorted) write(*run);
    runs_.clear();
    runs_.insert(std::move(held));
  }

 private:
  struct Run {
    pb::JobRecord job;
    std::shared_ptr<const pb::Submission> submission;
    std::shared_ptr<const Context> context;
    Wanted wanted;
    std::map<std::int32_t, pb::StepRecord> steps;  // By view::step_order.
  };
  using Runs = std::map<Name, Run>;

  static std::pair<std::uint64_t, std::uint32_t> identity(const pb::JobRecord& job) {
    return {job.key(), job.attempt()};
  }

  Name name_of(const std::string& cluster, const pb::JobRecord& job) {
    const std::size_t place = clusters_.try_emplace(cluster, clusters_.size()).first->second;
    return jobs_.settings.duplicates ? Name{place, job.id(), job.key(), job.attempt()}
                                     : Name{place, job.id(), 0, 0};
  }

  void write(const Run& run) {
    Line line{run.job, *run.submission, *run.context};
    std::vector<view::Step> steps;
    if (run.wanted.step(model::kBatchStep) && view::has_batch_step(run.job, line.submission))
      steps.push_back(view::Step::batch(run.job));
    for (const auto& [order, step] : run.steps) {
      line.other_steps.user_us += step.usage().user_cpu_us();
      line.other_steps.system_us += step.usage().system_cpu_us();
      if (run.wanted.step(step.step())) steps.emplace_back(run.job, step);
    }
    if (!run.wanted.job && steps.empty()) return;
    const api::accounts::TresCatalog tres(run.context->tracked_tres);
    if (!run.job.has_array_tasks() || !(jobs_.settings.expand_arrays || run.wanted.one_task))
      return items_.next()(kPastJob, {line, tres, steps});
    pb::JobRecord task = run.job;
    task.clear_array_tasks();
    for (TaskSet tasks = TaskSet::parse(run.job.array_tasks()).value_or(TaskSet()); !tasks.empty();) {
      task.set_array_task(tasks.pop_first());
      items_.next()(kPastJob, {{task, line.submission, line.context}, tres});
    }
  }

  const PastJobs& jobs_;
  api::Items& items_;
  std::map<std::string, std::size_t> clusters_;
  Runs runs_;
  WrittenJobs written_;  // A job comes again if it changes between two pages.
};

void write_past_jobs(const PastJobs& jobs, api::Out out) {
  api::Items items = out.list();
  JobWriter writer(jobs, items);
  pb::HistoryQuery query = jobs.query;
  query.set_with_steps(true);  // A job's CPU time is that of its steps.
  out.check(fetch_history(jobs.controller, jobs.siblings, jobs.settings, query, [&](const pb::Reply& reply) {
    return out.has_failed() ? fail("nobody reads the answer") : writer.add_page(reply);
  }));
  if (!out.has_failed()) writer.write_all_but(std::nullopt);
}

constexpr api::Schema kPastJobs = api::list_of(kPastJob);
constexpr api::Field<PastJobs> kPastJobsFields[] = {{"jobs", kPastJobs, "Those that match", write_past_jobs}};

}  // namespace

constinit const api::Shape<PastJobs> kPastJobsReply =
    api::reply("openapi_slurmdbd_jobs_resp", kPastJobsFields);

}  // namespace allot::cli::sacct
