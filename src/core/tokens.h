#pragma once

#include <string>
#include <string_view>

#include "core/state.h"

// The tokens that stand for users over HTTP. The controller makes their secrets, and the core sees only
// digests.
namespace allot::core {

// These two take an encoded TokenChange and TokenQuery.
Result<pb::Reply> change_tokens(State& state, const Actor& actor, const std::string& encoded);
Result<pb::Reply> query_tokens(State& state, const Actor& actor, const std::string& encoded);

// For when an agent's certificate is revoked: whoever held it could have asked for any of these.
void revoke_tokens_of_agents(State& state, const std::set<std::string>& agents);

Result<> restore_token(State& state, std::string_view encoded);

}  // namespace allot::core
