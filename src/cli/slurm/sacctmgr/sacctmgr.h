#pragma once

#include "base/options.h"

namespace allot::cli::sacctmgr {

struct Modes;

int run(Arguments arguments);

// Returns the words that are not options.
Result<std::vector<std::string>> read_options(Arguments arguments, Modes& modes);

}  // namespace allot::cli::sacctmgr
