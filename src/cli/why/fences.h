#pragma once

#include <string>

#include "cli/why/story.h"

namespace allot::cli::why {

// How things stand with each node on which a requeued job's last attempt may still run.
std::string tell_fences(const Story& story);

}  // namespace allot::cli::why
