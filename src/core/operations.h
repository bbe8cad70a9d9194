#pragma once

#include "client.pb.h"
#include "core/state.h"

// What a client can ask for, one operation to a file. Each checks its own rights, and one that fails has
// changed nothing.
namespace allot::core {

Result<pb::Submitted> submit(State& state, const Actor& actor, const pb::Submit& submit);
Result<pb::Outcomes> act_on_jobs(State& state, const Actor& actor, const pb::JobAction& action);

// Cancelling very many jobs takes slices, between which others are served. It is safe to begin again, so it
// is not stored: after a crash the client's retry finishes it.
Result<bool> begin_long_cancel(State& state, const Actor& actor, const pb::Request& request, WaiterId waiter);
void continue_long_cancel(State& state);  // The first, which then goes last or is answered.
Result<> act_on_step(State& state, const Actor& actor, const pb::JobAction& action, Job& job,
                     std::uint32_t number);
Result<pb::Outcomes> update_jobs(State& state, const Actor& actor, const pb::JobUpdate& update);
Result<> update_nodes(State& state, const Actor& actor, const pb::NodeUpdate& update);
Result<> change_partition(State& state, const Actor& actor, const pb::PartitionChange& change);
Result<std::string> change_reservation(State& state, const Actor& actor, const pb::ReservationChange& change);

Result<pb::JobPage> query_jobs(State& state, const Actor& actor, const pb::JobQuery& query);
Result<std::string> query_script(State& state, const Actor& actor, const pb::ScriptQuery& query);
Result<pb::Explanation> explain(State& state, const Actor& actor, const pb::WhyQuery& query);
Result<pb::NodePage> query_nodes(State& state, const Actor& actor, const pb::NodeQuery& query);
pb::ClusterView query_cluster(const State& state, const Actor& actor, const pb::ClusterQuery& query);

}  // namespace allot::core
