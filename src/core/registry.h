#pragma once

#include <span>

#include "core/accounts/editing.h"
#include "core/state.h"

// The registry's place in the state. core/accounts has the rules of editing it.
namespace allot::core {

// Adds this cluster, root and the QOS `normal`, if they are missing.
void seed_registry(State& state);

// Stores what has become of these records, and lets all that depends on them know.
void take_in(State& state, std::span<const model::Revision> revisions);

void record_transaction(State& state, pb::Transaction transaction);

// Makes the edits in the draft alone, and checks them against this cluster's jobs.
Result<std::vector<model::Revision>> draft_change(const State& state, Editing& editing,
                                                  const pb::RegistryChange& change);

Result<pb::RegistryChanged> change_registry(State& state, const Actor& actor,
                                            const pb::RegistryChange& change);
Result<pb::RegistryPage> query_registry(State& state, const Actor& actor, const pb::RegistryQuery& query);

}  // namespace allot::core
