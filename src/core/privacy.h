#pragma once

#include "client.pb.h"
#include "core/state.h"

// PrivateData: what an actor may not see is left out of answers, as if it did not exist.
namespace allot::core {

inline Ownership ownership_of(const Actor& actor, const Job& job) {
  return actor.ownership_of(job.owner(), job.request().account());
}

bool may_see(const State& state, const Actor& actor, const Job& job);

// The record without what only the controller needs, for any answer that shows it.
pb::JobRecord shown_record(pb::JobRecord record);

// Root on a compute node always sees that node, so give the name if only one is asked for.
bool may_see_nodes(const State& state, const Actor& actor, std::string_view only_node = {});

bool may_see_partitions(const State& state, const Actor& actor);

// Those that the actor may use are never hidden.
bool may_see_all_reservations(const State& state, const Actor& actor);

}  // namespace allot::core
