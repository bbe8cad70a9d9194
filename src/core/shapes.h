#pragma once

#include "core/state.h"

// How a job is put to the scheduler.
namespace allot::core {

// With the submission's party and grants filled in.
sched::Reading read_as(const State& state, const pb::Submission& submission, sched::Reading reading = {});

// One for each partition that still exists, each reservation that it may use, and --prefer. The likeliest
// to run comes first.
Shapes shapes_for(State& state, const pb::Submission& submission, sched::Reading reading = {});

int likelihood(const std::shared_ptr<sched::Shape>& shape);

// As shapes_for(), but kept with the submission until its `shapes` are cleared.
const Shapes& shapes_of(State& state, Submission& submission);

// Until when a waiting job holds out for its --switches.
Time insists_until(const State& state, const Job& job);

// The job as it would be queued now, as it is or with a revised submission.
sched::Candidate candidate_for(State& state, const Job& job);
sched::Candidate candidate_for(State& state, const Job& job, const pb::Submission& revision);

// 0 while held. For a job in several partitions, the highest. A job that has started keeps what it had then.
std::uint32_t priority_of(State& state, const Job& job);

// One for each of a queued job's partitions.
std::vector<pb::PriorityFactors> priority_factors_of(const State& state, const Job& job);

}  // namespace allot::core
