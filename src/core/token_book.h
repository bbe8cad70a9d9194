#pragma once

#include <map>
#include <set>
#include <string_view>
#include <unordered_map>

#include "base/ids.h"
#include "base/time.h"
#include "tokens.pb.h"

namespace allot::core {

inline Time expiry_of(const pb::Token& token) {
  return token.has_expires_ms() ? from_ms(token.expires_ms()) : kNever;
}

// Every stored token. One that has expired stays until another is issued.
struct TokenBook {
  std::map<std::uint64_t, pb::Token> by_id;
  std::unordered_map<std::string_view, const pb::Token*> by_digest;
  std::set<std::pair<Time, std::uint64_t>> by_expiry;
  std::map<Uid, std::set<std::uint64_t>> by_user;
};

}  // namespace allot::core
