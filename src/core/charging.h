#pragma once

#include <span>

#include "core/state.h"

// How jobs' usage reaches the ledger, and the ledger the store.
namespace allot::core {

// For tracking.cpp alone: the job is as its record now says, whatever its phase.
void charge(State& state, Job& job);
void note_charge(State& state, Job& job);  // Likewise, before the record changes.

// The attempt was charged up to `given_up`, and has turned out to end when its record now says.
void recharge(State& state, const Job& job, Time given_up);

// Fills in the billing and the usage factor of a job that is starting.
void set_price(const State& state, const pb::Submission& submission, pb::JobRecord& record);
void set_billing(const State& state, pb::JobRecord& record);  // Again, once its allocation has changed.

Time next_share_update(const State& state);
void update_shares(State& state);  // One bounded slice.
void review_shares(State& state, std::span<const model::Revision> revisions);
void reset_usage(State& state, sched::Ledger::Spender spender, double raw_usage);

bool has_unsaved_usage(const State& state);
void save_usage(State& state);  // Into the commit that is being taken.

Result<pb::SharePage> query_shares(State& state, const Actor& actor, const pb::ShareQuery& query);

// Where in the tree the first association falls behind the second. Nothing if either is not in the tree.
std::optional<pb::ShareFinding> explain_shares(const State& state, const Actor& actor, AssociationId ours,
                                               AssociationId theirs);

}  // namespace allot::core
