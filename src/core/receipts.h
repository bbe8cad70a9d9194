#pragma once

#include "core/state.h"

// The answer to a request that changed something is committed with the change, so a retry is given that
// answer and changes nothing, whichever controller it reaches.
namespace allot::core {

const pb::Receipt* find_receipt(const State& state, Uid uid, const std::string& request_key);
void issue_receipt(State& state, Uid uid, const std::string& request_key, const pb::Reply& reply);
void restore_receipt(State& state, std::uint64_t key, pb::Receipt receipt);

// False if the most that are kept are all still wanted.
bool make_room_for_receipt(State& state);

// Drops up to `most` that no client can still ask for.
void expire_receipts(State& state, std::size_t most);

}  // namespace allot::core
