#pragma once

#include <span>

#include "core/state.h"

// The cluster's own licences, and its shares of remote ones.
namespace allot::core {

std::vector<model::License> all_licenses(const State& state);
void review_licenses(State& state, std::span<const model::Revision> revisions);

}  // namespace allot::core
