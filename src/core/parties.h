#pragma once

#include <span>

#include "core/state.h"

// Which jobs each association and QOS has, and what a change to the registry means for them.
namespace allot::core {

inline sched::Party party_of(const State& /*state*/, const pb::Submission& submission) {
  return {AssociationId{submission.association_id()}, QosId{submission.qos_id()}, Uid{submission.uid()}};
}

// For tracking.cpp alone, and for jobs that have not ended.
void enter_party(State& state, const Job& job);
void leave_party(State& state, const Job& job);

// Those that hold resources under exactly this association.
std::size_t started_jobs_of(const State& state, AssociationId association);

// New limits hold at once. The jobs whose default time, waivers, accrual or budgets they may alter, and those
// that lack an association or a QOS which may now exist, are then looked at in slices.
void review_parties(State& state, std::span<const model::Revision> revisions);
Time next_party_review(const State& state);
void review_party_jobs(State& state);  // One slice.

}  // namespace allot::core
