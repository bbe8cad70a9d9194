#pragma once

#include <string>

#include "limits.pb.h"

namespace allot::cli::me {

// A user's accounts, QOS and limits, from the answer to a query with `binding_user`.
std::string describe_standing(const pb::LimitsView& view, const std::string& user);

}  // namespace allot::cli::me
