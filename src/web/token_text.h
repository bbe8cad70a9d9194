#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "tokens.pb.h"

// A token has the form of a JWT, because clients read its user and its expiry from it. In place of a
// signature it ends with a random secret, so there is no key with which others could be forged.
namespace allot::web {

Result<std::string> new_secret();
std::string digest_of(std::string_view secret);

// A link's is its secret alone.
std::string token_text(const pb::Token& token, std::string_view secret);
std::string_view secret_in(std::string_view text);

}  // namespace allot::web
