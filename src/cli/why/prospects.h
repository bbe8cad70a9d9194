#pragma once

#include "cli/why/story.h"

namespace allot::cli::why {

// What a waiting job asks for, and what stands in its way in each of its partitions.
std::string tell_prospects(const Story& story);

}  // namespace allot::cli::why
