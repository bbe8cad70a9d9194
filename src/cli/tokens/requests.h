#pragma once

#include <string_view>

#include "model/asker.h"
#include "tokens.pb.h"

namespace allot::cli::tokens {

Result<> name_holder(std::string_view user, pb::TokenChange::Issue& wish);

Result<pb::TokenList> issue(model::Asker& controller, const pb::TokenChange::Issue& wish);  // It has one.
Result<pb::TokenList> change(model::Asker& controller, const pb::TokenChange& change);
Result<pb::TokenList> list(model::Asker& controller, std::uint64_t cursor);

}  // namespace allot::cli::tokens
