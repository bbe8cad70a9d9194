#pragma once

#include <span>

#include "core/state.h"

// How a request comes by its association, QOS and wckey.
namespace allot::core {

// As the registry spells the name.
std::string registered_name(const State& state, const std::string& user);

// The user's associations on this cluster.
std::vector<const pb::Association*> associations_here(const State& state, const std::string& user);

// Empty if the user has none. A site that keeps no accounts has only root's, which its jobs are not given.
std::string default_account(const State& state, const std::string& user);
std::string default_wckey(const State& state, const std::string& user);

// Null if there is none. The empty name stands for `normal`.
const pb::Qos* qos_named(const State& state, const std::string& name);

// The QOS of a job that names none.
std::string usual_qos(const model::Registry& registry, const pb::Association& association);

// Fills in the default account and QOS, and the ids of both. One association must serve all the partitions.
Result<> settle_party(const State& state, pb::Submission& submission,
                      std::span<const pb::Partition* const> partitions);

// Whether a settled party may use the partition.
Result<> check_party_in(const State& state, const pb::Submission& submission, const pb::Partition& partition);

Result<> settle_wckey(const State& state, pb::Submission& submission);

// Both of the above for a job in one partition, remembered. False, with nothing changed, if either would
// fail.
bool settle_party_at_once(const State& state, pb::Submission& submission, const pb::Partition& partition);

Standing known_rank_of(const State& state, const std::string& user);  // As rank_of(), remembered.

}  // namespace allot::core
