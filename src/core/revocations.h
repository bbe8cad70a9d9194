#pragma once

#include <string_view>

#include "core/state.h"

// The agents' certificates that are shut out. The core only keeps the list: the daemons enforce it.
namespace allot::core {

// Takes an encoded RevocationChange, which is carried out whole or not at all.
Result<pb::Reply> change_revocations(State& state, const Actor& actor, const std::string& encoded);
Result<pb::Reply> query_revocations(const State& state, const Actor& actor);

Result<> restore_revocations(State& state, std::string_view encoded);

}  // namespace allot::core
