#include "core/dependencies.h"

#include <algorithm>

#include "core/arrays.h"
#include "core/mail.h"
#include "core/tracking.h"

namespace allot::core {
namespace {

using Dependency = pb::DependencyTerm;

// How far the job, task or array that a term names has got.
struct Progress {
  std::optional<Time> begun;  // Started, or was cancelled.
  bool ended = false;
  bool succeeded = false;
};

Progress progress_of(const Job& job) {
  if (job.phase() == Phase::waiting) return {};
  const pb::JobRecord& record = job.record();
  return {from_ms(record.has_start_ms() ? record.start_ms() : record.end_ms()), job.phase() == Phase::ended,
          record.state() == pb::COMPLETED};
}

Progress progress_of(State& state, const Dependency& term) {
  const Progress long_gone{state.now, true, false};
  const Array* array = state.find_array(JobId{term.job_id()});
  if (array == nullptr) {
    const Job* job = state.find_job(JobId{term.job_id()});
    return job == nullptr ? long_gone : progress_of(*job);
  }
  if (term.has_task()) {
    const std::vector<Job*> holders = members_holding(state, *array, TaskSet(term.task()));
    return holders.empty() ? long_gone : progress_of(*holders[0]);
  }
  if (array->waiting > 0) return {};
  return {state.now, array->is_finished(),
          array->unsuccessful == 0 && array->record.worst_exit_status() == 0};
}

bool is_alone(const State& state, const Job& job) {
  const NameGroup& group = state.name_groups.at({job.owner(), job.request().name()});
  return group.holding == 0 && group.waiting.begin()->first == job.record().rank();
}

Dependency::Status verdict(bool fulfilled) { return fulfilled ? Dependency::FULFILLED : Dependency::FAILED; }

// Returns whether the term changed.
bool update_term(State& state, const Job& job, Dependency& term) {
  if (term.status() != Dependency::UNFULFILLED) return false;
  if (term.kind() == Dependency::SINGLETON) {
    if (!is_alone(state, job)) return false;
    term.set_status(Dependency::FULFILLED);
    return true;
  }
  const Progress target = progress_of(state, term);
  if (term.kind() == Dependency::AFTER) {
    const bool learns_due = !term.has_due_ms() && target.begun;
    if (learns_due) term.set_due_ms(to_ms(*target.begun + std::chrono::minutes{term.delay_minutes()}));
    if (!term.has_due_ms() || from_ms(term.due_ms()) > state.now) return learns_due;
    term.set_status(Dependency::FULFILLED);
    return true;
  }
  if (!target.ended) return false;
  const bool needs_success =
      term.kind() == Dependency::AFTER_OK || term.kind() == Dependency::AFTER_CORRESPONDING;
  const bool needs_failure = term.kind() == Dependency::AFTER_NOT_OK;
  term.set_status(verdict(target.succeeded ? !needs_failure : !needs_success));
  return true;
}

void adopt_dependencies(State& state, Job& job, pb::Dependencies dependencies) {
  edit(state, job, [&](pb::JobRecord& record) { *record.mutable_dependencies() = std::move(dependencies); });
  if (overall_status(job.record().dependencies()) != Dependency::FAILED) return;
  send_mail(state, job, pb::MAIL_INVALID_DEPEND);
  const pb::JobRequest& request = job.request();
  if (request.has_kill_on_invalid_dependency() ? request.kill_on_invalid_dependency()
                                               : state.settings().kill_invalid_dependents) {
    state.follow_ups.doomed.insert(job.key());
  }
}

bool awaits_corresponding(const Dependency& term, const Array& array) {
  return term.kind() == Dependency::AFTER_CORRESPONDING && term.status() == Dependency::UNFULFILLED &&
         term.whole_array() && term.job_id() == array.record.id();
}

// Settles `aftercorr` for those of the dependent's tasks whose partners have ended.
void pair_off(State& state, Job& dependent, const Job& ended) {
  const auto awaits = [&](const Dependency& term) { return awaits_corresponding(term, *ended.array); };
  if (dependent.phase() != Phase::waiting ||
      std::ranges::none_of(dependent.record().dependencies().terms(), awaits))
    return;
  const TaskSet paired = ended.tasks & dependent.tasks;
  if (paired.empty()) return;
  Job& partner = split_off(state, dependent, paired);
  pb::Dependencies dependencies = partner.record().dependencies();
  for (Dependency& term : *dependencies.mutable_terms()) {
    if (awaits(term)) term.set_status(verdict(ended.record().state() == pb::COMPLETED));
  }
  adopt_dependencies(state, partner, std::move(dependencies));
}

std::vector<JobKey> dependents_of(const State& state, JobId id) {
  const auto found = state.dependents.find(id);
  return found == state.dependents.end() ? std::vector<JobKey>{}
                                         : std::vector(found->second.begin(), found->second.end());
}

}  // namespace

pb::DependencyTerm::Status overall_status(const pb::Dependencies& dependencies) {
  const auto any = [&](Dependency::Status status) {
    return std::ranges::any_of(dependencies.terms(),
                               [&](const Dependency& term) { return term.status() == status; });
  };
  if (dependencies.terms().empty()) return Dependency::FULFILLED;
  const Dependency::Status decisive = verdict(dependencies.any_of());
  if (any(decisive)) return decisive;
  return any(Dependency::UNFULFILLED) ? Dependency::UNFULFILLED : verdict(!dependencies.any_of());
}

void watch_dependencies(State& state, const Job& job) {
  if (overall_status(job.record().dependencies()) != Dependency::UNFULFILLED) return;
  for (const Dependency& term : job.record().dependencies().terms()) {
    if (term.status() == Dependency::UNFULFILLED && term.has_job_id())
      state.dependents[JobId{term.job_id()}].insert(job.key());
  }
}

void unwatch_dependencies(State& state, const Job& job) {
  for (const Dependency& term : job.record().dependencies().terms()) {
    const auto found = state.dependents.find(JobId{term.job_id()});
    if (found == state.dependents.end()) continue;
    found->second.erase(job.key());
    if (found->second.empty()) state.dependents.erase(found);
  }
}

void review_new_dependencies(State& state, const Job& job) {
  state.follow_ups.dependents.insert(job.key());
  for (const Dependency& term : job.record().dependencies().terms()) {
    const Array* partners = state.find_array(JobId{term.job_id()});
    if (partners == nullptr || job.array == nullptr || !awaits_corresponding(term, *partners)) continue;
    for (const Job* partner : members_holding(state, *partners, job.tasks)) {
      if (partner->phase() == Phase::ended) state.follow_ups.progressed.push_back(partner->key());
    }
  }
}

void review_singletons(State& state, Uid owner, const std::string& name) {
  const auto found = state.name_groups.find({owner, name});
  if (found == state.name_groups.end() || found->second.holding > 0) return;
  const auto& waiting = found->second.waiting;
  for (auto entry = waiting.begin(); entry != waiting.end() && entry->first == waiting.begin()->first;
       ++entry) {
    const auto& terms = state.find_job(entry->second)->record().dependencies().terms();
    if (std::ranges::count(terms, Dependency::SINGLETON, &Dependency::kind) == 0) return;
    state.follow_ups.dependents.insert(entry->second);
  }
}

void inform_dependents(State& state, const Job& job) {
  if (job.array != nullptr && job.phase() == Phase::ended) {
    for (const JobKey key : dependents_of(state, JobId{job.record().array_id()}))
      pair_off(state, *state.find_job(key), job);
  }
  for (const JobId id : {job.id(), JobId{job.record().array_id()}}) {
    for (const JobKey key : dependents_of(state, id)) state.follow_ups.dependents.insert(key);
  }
  if (job.phase() == Phase::ended) review_singletons(state, job.owner(), job.request().name());
}

void review_dependencies(State& state, Job& job) {
  if (job.phase() != Phase::waiting || overall_status(job.record().dependencies()) != Dependency::UNFULFILLED)
    return;
  pb::Dependencies dependencies = job.record().dependencies();
  bool changed = false;
  for (Dependency& term : *dependencies.mutable_terms()) changed |= update_term(state, job, term);
  if (!changed) return;
  if (overall_status(dependencies) == Dependency::FULFILLED) dependencies.Clear();
  adopt_dependencies(state, job, std::move(dependencies));
}

}  // namespace allot::core
