#pragma once

#include <string>

#include "model/config.h"

namespace allot::cli::check {

// The cluster in a few lines: its totals, each kind of node, each partition and the licences.
std::string summarise(const model::Config& config);

}  // namespace allot::cli::check
