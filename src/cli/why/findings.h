#pragma once

#include <string>

#include "base/time.h"
#include "why.pb.h"

// The words for what was found on nodes.
namespace allot::cli::why {

// Said of `count` nodes: "lacks the feature...", "have no GPU free".
std::string predicate_of(const pb::NodeFinding& finding, std::uint64_t count);

// Who is in the way, or the reason given for taking them out of service, after a comma. It may be empty.
std::string circumstances_of(const pb::NodeFinding& finding, Time now);

std::string nodes_of(const pb::NodeFinding& finding);  // n[1-8] and 40 more

// `the feature "x"`, or `the features "x&y"`.
std::string features_of(std::string_view constraint);

}  // namespace allot::cli::why
