// Draws the consequences that changes have queued, until there are none.

#include "core/arrays.h"
#include "core/components.h"
#include "core/create_step.h"
#include "core/dependencies.h"
#include "core/lifecycle.h"
#include "core/reservations.h"
#include "core/reserved_jobs.h"
#include "core/watch.h"
#include "model/make_reason.h"

namespace allot::core {
namespace {

template <typename Key>
Key pop_first(std::set<Key>& keys) {
  return std::move(keys.extract(keys.begin()).value());
}

}  // namespace

void follow_up(State& state) {
  FollowUps& todo = state.follow_ups;
  while (true) {
    state.tidy();
    if (!todo.progressed.empty()) {
      const Job* job = state.find_job(todo.progressed.front());
      todo.progressed.pop_front();
      if (job != nullptr) inform_dependents(state, *job);
    } else if (!todo.dependents.empty()) {
      if (Job* job = state.find_job(pop_first(todo.dependents))) review_dependencies(state, *job);
    } else if (!todo.doomed.empty()) {
      Job& job = *state.find_job(pop_first(todo.doomed));
      if (job.phase() == Phase::waiting)
        stop_job(state, job, {.reason = model::make_reason(pb::Reason::DEPENDENCY_NEVER_SATISFIED)});
    } else if (!todo.arrays.empty()) {
      if (Array* array = state.find_array(pop_first(todo.arrays))) ease_throttle(state, *array);
    } else if (!todo.shut_out.empty()) {
      if (Job* job = state.find_job(pop_first(todo.shut_out))) drop_lapsed_reservations(state, *job, true);
    } else if (!todo.reservations.empty()) {
      review_reservation(state, pop_first(todo.reservations));
    } else if (!todo.components.empty()) {
      const JobKey changed = todo.components.extract(todo.components.begin()).mapped();
      if (const Job* job = state.find_job(changed)) review_components(state, *job);
    } else if (!todo.freed_by_steps.empty()) {
      if (Job* job = state.find_job(pop_first(todo.freed_by_steps))) start_waiting_steps(state, *job);
    } else if (!todo.works.empty()) {
      if (Job* job = state.find_job(pop_first(todo.works))) review_work(state, *job);
    } else {
      return;
    }
  }
}

}  // namespace allot::core
