#pragma once

#include "core/state.h"

// The remote licences that a job asks for.
namespace allot::core {

// Spells each as its pool does, so that a pool that is added later cannot change what the job meant.
Result<> qualify_licenses(const State& state, pb::JobRequest& request);

// Refuses a new request for more than the cluster's share. One that a share has shrunk beneath waits.
Result<> check_license_shares(const State& state, const sched::Demand& demand);

void explain_stale_licenses(const State& state, const pb::Resources& asked, pb::Explanation& explanation);

}  // namespace allot::core
