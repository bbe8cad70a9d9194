#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "base/text.h"
#include "brief.pb.h"
#include "cli/slurm/view/job_view.h"
#include "cli/slurm/view/read_ahead.h"

namespace allot::cli::view {
namespace {

// Tasks that were asked for by index are shown as themselves. Otherwise, as in Slurm, an array's first record
// looks folded until it starts, even with one task left in it.
void present_tasks(pb::JobRecord& job, const pb::JobFilter& filter) {
  const bool is_remainder = job.id() == job.array_id() && job.state() == pb::PENDING && job.attempt() == 0;
  if (!job.has_array_tasks() && !is_remainder) return;
  if (job.has_array_task()) job.set_array_tasks(std::to_string(job.array_task()));
  job.clear_array_task();
  const bool chosen = std::ranges::any_of(filter.jobs(), [&](const pb::JobSelector& selector) {
    return selector.has_tasks() && selector.id() == job.array_id();
  });
  if (!chosen) return;
  if (const auto task = parse_number<std::uint32_t>(job.array_tasks())) {
    job.set_array_task(*task);
    job.clear_array_tasks();
  } else {
    job.clear_array_throttle();
  }
}

google::protobuf::ArenaOptions large_blocks() {
  google::protobuf::ArenaOptions options;
  options.max_block_size = std::size_t{1024} * 1024;
  return options;
}

}  // namespace

JobList::JobList() : arena_(large_blocks()) { context_.task_list_bytes = task_list_bytes(); }

Result<> JobList::load(model::Asker& client, const pb::JobQuery& query) {
  pb::Request request;
  *request.mutable_job_query() = query;
  return read_ahead(client, std::move(request),
                    [&](pb::Reply& reply) { return add_page(std::move(reply), query.filter()); });
}

Result<> JobList::add_page(pb::Reply reply, const pb::JobFilter& filter) {
  context_.cluster = reply.cluster();
  context_.now = from_ms(reply.now_ms());
  context_.tracked_tres.assign(reply.job_page().tracked_tres().begin(),
                               reply.job_page().tracked_tres().end());
  any_selected_ |= reply.job_page().any_selected();
  constexpr std::size_t kLongQueue = 50'000;  // Room that is not used costs nothing, and moving does.
  if (reply.job_page().has_cursor()) jobs_.reserve(kLongQueue);
  if (reply.job_page().has_brief()) return add_brief_jobs(reply.job_page().brief(), filter);

  pb::JobPage& page = *pages_.emplace_back(std::move(reply)).mutable_job_page();
  std::unordered_map<std::uint64_t, const pb::Submission*> submissions(page.submissions().size());
  for (const pb::Submission& submission : page.submissions()) submissions[submission.key()] = &submission;
  for (pb::JobRecord& job : *page.mutable_jobs()) {
    const auto submission = submissions.find(job.submission_key());
    if (submission == submissions.end()) return fail("the reply lacks the request of job {}", job.id());
    if (job.has_array_id()) present_tasks(job, filter);
    jobs_.emplace_back(job, *submission->second, context_);
  }
  return {};
}

Result<> JobList::add_brief_jobs(const std::string& encoded, const pb::JobFilter& filter) {
  auto& brief = *google::protobuf::Arena::CreateMessage<pb::BriefJobs>(&arena_);
  const int count = brief.ParseFromString(encoded) ? brief.ids_size() : -1;
  if (brief.record_places_size() != count || brief.priorities_size() != count)
    return fail("unreadable reply");
  for (pb::JobRecord& record : *brief.mutable_records()) {
    if (std::cmp_greater_equal(record.submission_key(), brief.submissions_size()))
      return fail("the reply lacks the request of a job");
    if (record.has_array_id()) present_tasks(record, filter);
  }
  for (int job = 0; job < count; ++job) {
    if (std::cmp_greater_equal(brief.record_places(job), brief.records_size()))
      return fail("the reply lacks the record of job {}", brief.ids(job));
    const pb::JobRecord& record = brief.records(static_cast<int>(brief.record_places(job)));
    jobs_.emplace_back(record, brief.submissions(static_cast<int>(record.submission_key())), context_).own_ =
        JobView::Own{brief.ids(job), brief.priorities(job)};
  }
  return {};
}

void JobList::gather_waiting_tasks() {
  struct Gathering {
    JobView* host;
    std::string tasks;  // A list, parsed once at the end.
    std::vector<std::string> reasons;
  };
  const auto likeness = [](const JobView& job) {
    return std::tuple(job.array_id(), job.partition(), std::string_view(job.request().name()));
  };
  std::map<decltype(likeness(jobs_[0])), Gathering> gatherings;
  for (JobView& job : jobs_) {
    if (job.state() != pb::PENDING || !job.record().has_array_tasks()) continue;
    gatherings.try_emplace(likeness(job), Gathering{&job, {}, {job.reason()}});
  }
  if (gatherings.empty()) return;

  std::vector<bool> absorbed(jobs_.size());
  for (std::size_t at = 0; at < jobs_.size(); ++at) {
    const JobView& job = jobs_[at];
    const auto found = job.state() == pb::PENDING ? gatherings.find(likeness(job)) : gatherings.end();
    if (found == gatherings.end() || found->second.host == &job) continue;
    auto& [host, tasks, reasons] = found->second;
    tasks += "," + job.tasks().to_string();
    if (std::ranges::find(reasons, job.reason()) == reasons.end()) reasons.push_back(job.reason());
    absorbed[at] = true;
  }
  for (const auto& [key, gathering] : gatherings) {
    if (gathering.tasks.empty()) continue;
    JobView& host = *gathering.host;
    Gathered& gathered = gathered_.emplace_back(Gathered{host.record(), join(gathering.reasons)});
    const auto tasks = TaskSet::parse(host.record().array_tasks() + gathering.tasks);
    gathered.record.set_array_tasks(tasks.value_or(host.tasks()).to_string());
    host.record_ = &gathered.record;
    host.reasons_ = &gathered.reasons;
  }
  std::vector<JobView> left;
  for (std::size_t at = 0; at < jobs_.size(); ++at) {
    if (!absorbed[at]) left.push_back(jobs_[at]);
  }
  jobs_ = std::move(left);
}

std::vector<JobView> JobList::steps(std::span<const pb::JobSelector> selectors) {
  std::unordered_map<std::uint64_t, std::vector<const pb::StepRecord*>> by_job;
  for (const pb::Reply& page : pages_) {
    for (const pb::StepRecord& step : page.job_page().steps()) by_job[step.job_key()].push_back(&step);
  }
  std::vector<JobView> found;
  for (const JobView& job : jobs_) {
    const pb::JobRecord& record = job.record();
    const auto is_wanted = [&](std::uint32_t step) {
      return selectors.empty() ||
             std::ranges::any_of(selectors, [&](const auto& each) { return names_step(each, record, step); });
    };
    const bool has_work = job.state() == pb::RUNNING || job.state() == pb::SUSPENDED;
    if (has_work && has_batch_step(record, job.submission()) && is_wanted(model::kBatchStep))
      found.push_back(job.for_step(steps_.emplace_back(Step::batch(record))));
    const auto others = by_job.find(record.key());
    if (others == by_job.end()) continue;
    for (const pb::StepRecord* step : others->second) {
      if (is_wanted(step->step())) found.push_back(job.for_step(steps_.emplace_back(record, *step)));
    }
  }
  return found;
}

}  // namespace allot::cli::view
