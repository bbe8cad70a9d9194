#pragma once

#include "core/state.h"

// Every index over jobs, the scheduler's included, is derived from the job's record here and nowhere else.
// Recovery and live changes therefore cannot come to disagree.
namespace allot::core {

void track(State& state, Job& job);
void untrack(State& state, Job& job);

// Changes a job inside `change`, and then saves it.
template <typename Change>
void edit(State& state, Job& job, const Change& change) {
  untrack(state, job);
  change(job.mutable_record());
  track(state, job);
  state.save(job);
}

// Takes account of the time, or of a change to something other than the job.
void retrack(State& state, Job& job);

// The same, and then for its other components, which must agree on the one that is queued for them all.
void reconsider(State& state, Job& job);

// Takes in a job with a new key and id.
Job& add_job(State& state, pb::JobRecord record, Submission& submission, TaskSet tasks);

// Removes an ended job from the queue. History keeps it.
void purge(State& state, Job& job);

// What keeps a waiting job from the scheduler, other components aside.
std::optional<pb::Reason> own_blocker(State& state, const Job& job);

// Why a job waits or, if it does not, the reason in its record.
pb::Reason current_reason(State& state, const Job& job);

}  // namespace allot::core
