#include "core/components.h"

#include <algorithm>

#include "core/parties.h"
#include "core/shapes.h"
#include "core/tracking.h"

namespace allot::core {
namespace {

// A component waits in the first of its partitions that could ever take it.
std::shared_ptr<sched::Shape> workable_shape(const Shapes& shapes) {
  const auto found =
      std::ranges::find_if(shapes, [](const auto& shape) { return !shape->obstacle && !shape->is_wish; });
  return found == shapes.end() ? nullptr : *found;
}

}  // namespace

std::vector<Job*> components_of(const State& state, const Job& job) {
  if (!job.record().has_het_id()) return {state.find_job(job.key())};
  std::vector<Job*> components;
  for (std::uint32_t offset = 0; offset < job.record().het_size(); ++offset) {
    Job* component = state.find_job(JobId{job.record().het_id() + offset});
    if (component != nullptr && component->record().het_id() == job.record().het_id())
      components.push_back(component);
  }
  return components;
}

Job& leader_of(const State& state, const Job& job) { return *components_of(state, job).front(); }

const Job* awaited_component(State& state, const Job& job) {
  const Job* last = nullptr;
  sched::Ticket last_ticket = sched::kAheadOfAll;
  for (Job* component : components_of(state, job)) {
    if (component->phase() == Phase::ended) continue;
    if (component->phase() != Phase::waiting || own_blocker(state, *component)) return component;
    const sched::Candidate candidate = candidate_for(state, *component);
    const auto shape = workable_shape(candidate.shapes);
    if (!shape) return component == &job ? nullptr : component;
    if (const sched::Ticket ticket = state.scheduler->ticket_of(candidate, *shape); ticket > last_ticket) {
      last = component;
      last_ticket = ticket;
    }
  }
  return last == &job ? nullptr : last;
}

sched::Candidate candidate_with_companions(State& state, const Job& job) {
  sched::Candidate candidate = candidate_for(state, job);
  if (!workable_shape(candidate.shapes)) return candidate;
  candidate.shapes = {workable_shape(shapes_for(state, job.submission->record(), {.only_for = job.key()}))};
  for (Job* component : components_of(state, job)) {
    if (component != &job && component->phase() == Phase::waiting)
      candidate.companions.push_back({component->key(),
                                      workable_shape(shapes_of(state, *component->submission)),
                                      party_of(state, component->submission->record())});
  }
  return candidate;
}

void review_components(State& state, const Job& changed) {
  const std::vector<Job*> components = components_of(state, changed);
  const Job& first = *components.front();
  const bool has_no_leader = first.record().component() != 0 || first.phase() == Phase::ended;
  for (Job* component : components) {
    if (component->phase() != Phase::waiting) continue;
    has_no_leader ? stop_job(state, *component, {}) : retrack(state, *component);
  }
}

void stop_other_components(State& state, const Job& job, const Stop& stop) {
  const bool is_own_choice = stop.state == pb::CANCELLED || stop.state == pb::TIMEOUT;
  if (job.record().component() != 0 && job.record().has_start_ms() && is_own_choice)
    return begin_work_if_prepared(state, job);  // The others may have awaited only its prolog.
  for (Job* component : components_of(state, job)) {
    if (component->is_underway() || (component->phase() == Phase::waiting && !stop.requeue))
      stop_job(state, *component, stop);
  }
}

}  // namespace allot::core
