#pragma once

#include <string>

#include "why.pb.h"

namespace allot::cli::why {

// Where in the tree the job loses to those that are ahead of it by fair share. Each such place is told once.
std::string describe_shares(const pb::Prospect& prospect);

}  // namespace allot::cli::why
