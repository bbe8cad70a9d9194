// For each dependency that is not fulfilled, the jobs that it turns on.

#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/explain.h"
#include "core/privacy.h"

namespace allot::core {
namespace {

constexpr int kMostTermsExplained = 20;
constexpr std::size_t kMostJobsSearchedForATerm = 10'000;

// Whether the job is why the term is as it is.
bool bears_on(const pb::DependencyTerm& term, const Job& job) {
  const Phase phase = job.entries.phase;
  if (term.status() == pb::DependencyTerm::FAILED)
    return phase == Phase::ended &&
           job.entries.has_succeeded == (term.kind() == pb::DependencyTerm::AFTER_NOT_OK);
  return term.kind() == pb::DependencyTerm::AFTER ? phase == Phase::waiting : phase != Phase::ended;
}

// One of the owner's jobs of the same name: the first that has started, or else the first that waits.
const Job* namesake_ahead_of(const State& state, const Job& job) {
  const NameGroup& group = state.name_groups.at({job.owner(), job.request().name()});
  if (group.holding == 0) return state.find_job(group.waiting.begin()->second);
  std::size_t searched = 0;
  for (const auto& [key, other] : state.jobs) {
    if (other->entries.phase == Phase::holding && other->owner() == job.owner() &&
        other->request().name() == job.request().name())
      return other.get();
    if (++searched == kMostJobsSearchedForATerm) break;
  }
  return nullptr;
}

std::vector<const Job*> jobs_named_by(State& state, const pb::DependencyTerm& term, const Job& dependent) {
  const Array* array = state.find_array(JobId{term.job_id()});
  if (array == nullptr) {
    const Job* job = term.kind() == pb::DependencyTerm::SINGLETON ? namesake_ahead_of(state, dependent)
                                                                  : state.find_job(JobId{term.job_id()});
    return job == nullptr ? std::vector<const Job*>{} : std::vector{job};
  }
  std::vector<const Job*> jobs;
  const bool is_paired = term.kind() == pb::DependencyTerm::AFTER_CORRESPONDING && !dependent.tasks.empty();
  if (term.has_task() || is_paired) {
    const TaskSet task(term.has_task() ? term.task() : dependent.tasks.first());
    for (const Job* job : members_holding(state, *array, task)) jobs.push_back(job);
    if (!jobs.empty() || term.has_task()) return jobs;
  }
  for (auto key = array->members.begin();
       key != array->members.end() && jobs.size() < kMostJobsSearchedForATerm; ++key)
    jobs.push_back(state.find_job(*key));
  return jobs;
}

}  // namespace

void explain_dependencies(const Inquiry& inquiry, const Job& job, pb::Explanation& explanation) {
  if (overall_status(job.record().dependencies()) == pb::DependencyTerm::FULFILLED) return;
  for (const pb::DependencyTerm& term : job.record().dependencies().terms()) {
    if (term.status() == pb::DependencyTerm::FULFILLED) continue;
    if (explanation.awaited_size() == kMostTermsExplained) return;
    pb::Awaited& awaited = *explanation.add_awaited();
    *awaited.mutable_term() = term;
    pb::Mentions& mentions = *awaited.mutable_jobs();
    for (const Job* named : jobs_named_by(inquiry.state, term, job)) {
      if (!bears_on(term, *named) || !may_see(inquiry.state, inquiry.actor, *named)) continue;
      mentions.set_count(mentions.count() + (term.has_task() ? 1 : named->task_count()));
      if (mentions.first_size() == kMostMentioned) continue;
      pb::Mention& mention = *mentions.add_first() = inquiry.mention(*named);
      if (term.has_task()) mention.set_name(fmt::format("{}_{}", term.job_id(), term.task()));
    }
  }
}

}  // namespace allot::core
