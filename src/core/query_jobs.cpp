// Lists the queue a bounded page at a time, and gives a job's script to those who may read it.

#include <algorithm>

#include "base/text.h"
#include "core/brief_page.h"
#include "core/holding.h"
#include "core/lookalikes.h"
#include "core/operations.h"
#include "core/privacy.h"
#include "core/selection.h"
#include "core/shapes.h"
#include "core/tracking.h"
#include "core/vetting.h"

namespace allot::core {
namespace {

// A page's work is counted in glances at a job that is not decoded, and comes to under two milliseconds.
constexpr std::size_t kMostEffort = 10'000;
constexpr std::size_t kEffortToFind = 3;  // By its key.
constexpr std::size_t kEffortToRank = 1;  // A job in the scheduler's queue.
constexpr std::size_t kEffortToDecode = 10;
constexpr std::size_t kEffortOfABriefJob = 8;
constexpr std::size_t kEffortOfAWholeJob = 36;
constexpr std::size_t kMostNamedForAPage = kMostEffort / (kEffortToFind + kEffortToDecode) + 1;
constexpr std::size_t kMostSearchesForAPage = 16;
constexpr std::size_t kPageBytes = std::size_t{512} * 1024;
constexpr std::size_t kMostPageBytes =
    16 * kPageBytes;  // Beyond it, one job's steps come without their details.

class PageBuilder {
 public:
  PageBuilder(State& state, const Actor& actor, const pb::JobQuery& query, const JobMatcher& matcher)
      : state_(state), actor_(actor), query_(query), matcher_(matcher) {
    const bool names_jobs = !query.filter().jobs().empty();
    if (query.brief() && !query.with_steps()) brief_.emplace(state.now);
    if (brief_ && !names_jobs && !query.with_expected_start() && !query.with_priority_factors())
      lookalikes_.emplace(state, *brief_);
    if (!query.filter().uids().empty()) effort_for_each_ = kEffortToFind;
    if (names_jobs) effort_for_each_ = kEffortToFind + kEffortToDecode;  // As kMostNamedForAPage assumes.
    if (query.with_hidden() || actor.may(Operation::view_private) || names_jobs) return;
    for (const pb::Partition& partition : state.partitions) {
      if (partition.hidden() || is_closed_to(partition, actor)) hidden_.push_back(partition.name());
    }
  }

  // Returns false, having set the cursor to this job, if the page is full.
  bool offer(const Job& job, const TaskSet& tasks) {
    if (effort_ >= kMostEffort || bytes_ >= kPageBytes || listed() >= most_jobs_) {
      page_.set_cursor(raw(job.key()));
      return false;
    }
    effort_ += effort_for_each_ + (job.entries.queued ? kEffortToRank : 0);
    if (!matcher_.may_match(job) || (lookalikes_ && lookalikes_->follow(job))) return true;
    effort_ += kEffortToDecode;
    if (matcher_.matches(job) && may_see(state_, actor_, job) && !is_hidden(job)) {
      brief_ ? add_brief(job, tasks) : add_whole(job, tasks);
    } else if (lookalikes_) {
      lookalikes_->note_passed_over(job);
    }
    state_.tidy();
    return true;
  }

  pb::JobPage take() {
    if (brief_) page_.set_brief(brief_->take());
    return std::move(page_);
  }

 private:
  std::size_t listed() const { return brief_ ? brief_->job_count() : page_.jobs().size(); }

  bool is_hidden(const Job& job) const {
    if (hidden_.empty()) return false;
    return std::ranges::all_of(split_list(model::partition_of(job.record(), job.submission->record())),
                               [&](std::string_view name) { return std::ranges::count(hidden_, name) > 0; });
  }

  void add_brief(const Job& job, const TaskSet& tasks) {
    effort_ += kEffortOfABriefJob + job.record().allocation().shares().size();
    pb::JobRecord& view = brief_->begin_job(job);
    bring_up_to_date(job, tasks, view);
    brief_->end_job(job.id());
    if (lookalikes_) lookalikes_->note_listed(job, view);
    bytes_ = brief_->bytes();
  }

  void bring_up_to_date(const Job& job, const TaskSet& tasks, pb::JobRecord& view) {
    view.set_priority(priority_of(state_, job));
    *view.mutable_reason() = current_reason(state_, job);
    if (job.array != nullptr) view.set_array_throttle(job.array->record.throttle());
    if (view.has_array_tasks() && tasks != job.tasks) {
      view.set_array_tasks(tasks.to_string());
    }
    if (job.phase() == Phase::waiting) add_forecast(job, view);
  }

  void add_whole(const Job& job, const TaskSet& tasks) {
    effort_ += kEffortOfAWholeJob + std::size_t{2} * job.record().allocation().shares().size();
    pb::JobRecord& view = *page_.add_jobs() = shown_record(job.record());
    bring_up_to_date(job, tasks, view);
    if (const model::PreemptPolicy& policy = state_.settings().preemption;
        (policy.by_partition || policy.by_qos) && view.has_start_ms()) {
      view.set_preemptible_ms(to_ms(from_ms(view.start_ms()) + exemption_of(state_, job)));
    }
    bytes_ += view.ByteSizeLong();
    if (query_.with_steps() && job.work) add_steps(*job.work);
    if (submissions_.insert(view.submission_key()).second) add(job.submission->record());
  }

  void add_steps(const Work& work) {
    for (const auto& [number, step] : work.steps) {
      if (step.record.is_hidden()) continue;
      pb::StepRecord& view = *page_.add_steps() = step.record;
      bytes_ += view.ByteSizeLong();
      if (bytes_ < kMostPageBytes) continue;
      view.mutable_request()->clear_submit_line();
      for (pb::NodeShare& share : *view.mutable_shares()) share.clear_ranks();
    }
  }

  void add_forecast(const Job& job, pb::JobRecord& view) {
    if (!job.submission->shapes.empty() && !job.request().has_time_limit_minutes()) {
      view.set_time_limit_minutes(
          job.submission->shapes[0]->time_limit_minutes);  // The partition may have changed.
    }
    if (job.stake.accrual_gate) view.set_accruing_since_ms(to_ms(kNever));
    if (view.reason().code() == pb::Reason::BEGIN_TIME) view.set_expected_start_ms(job.request().begin_ms());
    if (query_.with_priority_factors()) {
      for (pb::PriorityFactors& factors : priority_factors_of(state_, job))
        *view.add_priority_factors() = std::move(factors);
    }
    if (!query_.with_expected_start() || !job.entries.queued) return;
    // A search is affordable for a few jobs only.
    sched::Scheduler& scheduler = *state_.scheduler;
    const sched::Candidate& candidate = *job.entries.queued;
    const bool may_search = candidate.companions.empty() &&
                            (scheduler.leads(candidate) || view.reason().code() == pb::Reason::RESERVATION);
    const auto forecast = may_search && searches_++ < kMostSearchesForAPage
                              ? scheduler.expected_start(candidate)
                              : scheduler.planned_start(candidate);
    if (!forecast || forecast->start == kNever) return;
    view.set_expected_start_ms(to_ms(forecast->start));
    view.set_planned_nodes(sched::node_list(forecast->placement, scheduler.inventory()));
  }

  void add(const pb::Submission& submission) {
    if (!query_.with_invocation()) {
      spare_ = submission;  // Unlike a new one, it has room for the invocation already.
      spare_.mutable_request()->clear_invocation();
    }
    const pb::Submission& view = *page_.add_submissions() = query_.with_invocation() ? submission : spare_;
    bytes_ += view.ByteSizeLong();
  }

  State& state_;
  const Actor& actor_;
  const pb::JobQuery& query_;
  const JobMatcher& matcher_;
  std::vector<std::string_view> hidden_;
  pb::JobPage page_;
  pb::Submission spare_;
  std::unordered_set<std::uint64_t> submissions_;
  std::optional<BriefPage> brief_;
  std::optional<Lookalikes> lookalikes_;
  std::size_t most_jobs_ = query_.most_jobs() > 0 ? query_.most_jobs() : SIZE_MAX;
  std::size_t effort_for_each_ = 1;
  std::size_t effort_ = 0;
  std::size_t searches_ = 0;
  std::size_t bytes_ = 0;
};

void hide_others_commands(const Actor& actor, pb::JobPage& page) {
  std::unordered_set<std::uint64_t> readable;  // Submissions and jobs draw their keys from one counter.
  for (const pb::Submission& submission : page.submissions()) {
    if (actor.may(Operation::read_script, actor.ownership_of(Uid{submission.uid()})))
      readable.insert(submission.key());
  }
  for (const pb::JobRecord& job : page.jobs()) {
    if (readable.contains(job.submission_key())) readable.insert(job.key());
  }
  for (pb::StepRecord& step : *page.mutable_steps()) {
    if (!readable.contains(step.job_key())) step.mutable_request()->clear_submit_line();
  }
}

// Whoever may see only their own jobs is spared a search through everyone's.
pb::JobFilter narrowed_to_sight(const State& state, const Actor& actor, pb::JobFilter filter) {
  if (state.settings().private_data.jobs && filter.uids().empty() && actor.standing == Standing::user)
    filter.add_uids(raw(actor.caller.uid));
  return filter;
}

}  // namespace

Result<pb::JobPage> query_jobs(State& state, const Actor& actor, const pb::JobQuery& query) {
  ALLOT_ASSIGN(const JobMatcher matcher, JobMatcher::make(query.filter(), JobMatcher::Names::any_case));
  PageBuilder builder(state, actor, query, matcher);
  const JobKey from{query.cursor()};
  std::map<JobKey, TaskSet> selected;
  bool any_array = false;  // An array counts as selected even if it has none of the tasks named.
  for (const pb::JobSelector& selector : query.filter().jobs()) {
    ALLOT_ASSIGN(const std::vector<Selected> found, select(state, selector, from, kMostNamedForAPage + 1));
    const Array* array = state.find_array(JobId{selector.id()});
    any_array |= array != nullptr && may_see(state, actor, *state.find_job(*array->members.begin()));
    for (const Selected& each : found) selected[each.key] = selected[each.key] | each.tasks;
  }
  for (const auto& [key, tasks] : selected) {
    if (!builder.offer(*state.find_job(key), tasks)) break;
  }
  const auto offer = [&](const Job& job) { return builder.offer(job, job.tasks); };
  if (query.filter().jobs().empty() && query.newest_first()) {
    visit_newest_jobs(state, narrowed_to_sight(state, actor, query.filter()),
                      query.has_cursor() ? from : JobKey{UINT64_MAX}, offer);
  } else if (query.filter().jobs().empty()) {
    const std::vector<std::uint32_t> owners(query.filter().uids().begin(), query.filter().uids().end());
    visit_jobs(state, owners, from, offer);
  }
  pb::JobPage page = builder.take();
  page.set_any_selected(any_array || std::ranges::any_of(selected, [&](const auto& each) {
                          return may_see(state, actor, *state.find_job(each.first));
                        }));
  annotate(state.settings(), actor, page);
  return page;
}

void annotate(const model::Settings& settings, const Actor& actor, pb::JobPage& page) {
  page.set_accounting_configured(settings.accounting_configured);
  page.mutable_tracked_tres()->Add(settings.tracked_tres.begin(), settings.tracked_tres.end());
  for (pb::JobRecord& job : *page.mutable_jobs()) {
    if (!job.has_preemption() || !(settings.private_data.jobs || settings.private_data.history) ||
        actor.may(Operation::view_private, actor.ownership_of(Uid{job.preemption().by_uid()})))
      continue;
    job.mutable_preemption()->clear_by_job();
    job.mutable_preemption()->clear_by_uid();
  }
  if (!page.steps().empty()) hide_others_commands(actor, page);
  for (pb::Submission& submission : *page.mutable_submissions()) {
    submission.clear_script_key();  // Equal keys would show that two users' scripts are the same.
    submission.clear_environment_key();
    submission.clear_limits_key();
    submission.clear_other_groups();
    if (!submission.request().has_invocation() ||
        actor.may(Operation::read_script, actor.ownership_of(Uid{submission.uid()})))
      continue;
    submission.mutable_request()->mutable_invocation()->clear_submit_line();
    submission.mutable_request()->mutable_invocation()->clear_arguments();
  }
}

Result<std::string> query_script(State& state, const Actor& actor, const pb::ScriptQuery& query) {
  ALLOT_ASSIGN(const std::vector<Selected> found, select(state, query.job(), {}, 1));
  if (found.empty()) return fail(Fault::invalid_job_id);
  const Job& job = *state.find_job(found[0].key);
  ALLOT_TRY(actor.require_to_update(Operation::read_script, actor.ownership_of(job.owner())));
  if (job.request().holder() != pb::JobRequest::SCRIPT) return fail(Fault::disabled, "the job has no script");
  return *state.contents.at(job.submission->record().script_key()).bytes;
}

}  // namespace allot::core
