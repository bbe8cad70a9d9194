#include "cli/follow/survey.h"

#include <map>
#include <set>

#include "model/job_facts.h"
#include "model/selector.h"

namespace allot::cli::follow {
namespace {

constexpr std::size_t kSelectorsInAQuery = 500;

Result<> visit_pages(model::Asker& controller, const pb::Request& request, const TakeJob& take) {
  return controller.for_each_page(request, [&](const pb::Reply& reply) {
    std::map<std::uint64_t, const pb::Submission*> submissions;
    for (const pb::Submission& each : reply.job_page().submissions()) submissions[each.key()] = &each;
    for (const pb::JobRecord& job : reply.job_page().jobs()) {
      const auto found = submissions.find(job.submission_key());
      take(job, found == submissions.end() ? pb::Submission::default_instance() : *found->second);
    }
  });
}

// History is asked about every array, since tasks leave the queue one by one.
Result<> survey_some(model::Asker& controller, std::span<const pb::JobSelector> selectors,
                     const TakeJob& take) {
  pb::Request queue;
  queue.mutable_job_query()->set_with_invocation(true);
  queue.mutable_job_query()->mutable_filter()->mutable_jobs()->Add(selectors.begin(), selectors.end());
  std::set<std::uint64_t> keys;
  std::set<std::uint32_t> whole;                 // Ids of which the queue has told everything.
  std::map<std::uint32_t, std::uint64_t> ranks;  // By array. Ids wrap, and this tells it from an older one.
  const auto take_present = [&](const pb::JobRecord& job, const pb::Submission& submission) {
    keys.insert(job.key());
    if (job.has_array_id()) ranks[job.array_id()] = job.rank();
    if (job.id() != job.array_id() && !job.has_het_id()) whole.insert(job.id());
    take(job, submission);
  };
  ALLOT_TRY(visit_pages(controller, queue, take_present));

  pb::Request history;
  for (const pb::JobSelector& selector : selectors) {
    if (!whole.contains(selector.id()))
      *history.mutable_history_query()->mutable_filter()->add_jobs() = selector;
  }
  if (!history.has_history_query()) return {};
  return visit_pages(controller, history, [&](const pb::JobRecord& job, const pb::Submission& submission) {
    const auto rank = ranks.find(job.array_id());
    // One that has not ended was kept from this user in the queue.
    if (keys.contains(job.key()) || model::is_active(job.state())) return;
    if (rank == ranks.end() || rank->second == job.rank()) take(job, submission);
  });
}

Result<> survey_some_starts(model::Asker& controller, std::span<const pb::JobRecord> jobs,
                            const TakeJob& take) {
  pb::Request history;
  history.mutable_history_query()->set_every_attempt(true);
  std::map<std::uint64_t, std::uint32_t> present;  // Each job's attempt, by its key.
  for (const pb::JobRecord& job : jobs) {
    present[job.key()] = job.attempt();
    pb::JobSelector& selector = *history.mutable_history_query()->mutable_filter()->add_jobs();
    selector.set_id(job.has_array_id() ? job.array_id() : job.id());
    if (job.has_array_task()) selector.set_tasks(std::to_string(job.array_task()));
  }
  std::map<std::uint64_t, std::pair<pb::JobRecord, pb::Submission>> last;
  const auto take_past = [&](const pb::JobRecord& job, const pb::Submission& submission) {
    const auto found = present.find(job.key());
    if (found == present.end() || job.attempt() >= found->second || job.allocation().shares().empty()) return;
    auto& kept = last[job.key()];
    if (job.attempt() >= kept.first.attempt()) kept = {job, submission};
  };
  ALLOT_TRY(visit_pages(controller, history, take_past));
  for (const auto& [key, kept] : last) take(kept.first, kept.second);
  return {};
}

}  // namespace

Result<> survey_jobs(model::Asker& controller, std::span<const pb::JobSelector> selectors,
                     const TakeJob& take) {
  for (std::size_t at = 0; at < selectors.size(); at += kSelectorsInAQuery)
    ALLOT_TRY(survey_some(controller,
                          selectors.subspan(at, std::min(kSelectorsInAQuery, selectors.size() - at)), take));
  return {};
}

Result<> survey_last_starts(model::Asker& controller, std::span<const pb::JobRecord> jobs,
                            const TakeJob& take) {
  for (std::size_t at = 0; at < jobs.size(); at += kSelectorsInAQuery)
    ALLOT_TRY(survey_some_starts(controller, jobs.subspan(at, std::min(kSelectorsInAQuery, jobs.size() - at)),
                                 take));
  return {};
}

Failed no_such_job(const pb::JobSelector& selector) {
  return fail(Fault::invalid_job_id, "neither the queue nor history has a job {} that you may see",
              model::selector_label(selector));
}

}  // namespace allot::cli::follow
