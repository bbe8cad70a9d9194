#pragma once

#include <string>

#include "base/result.h"
#include "cli/local/folder.h"

namespace allot::cli::local {

// Writes a configuration with this machine as the one node, its accelerators and limits included, unless the
// folder has one. Returns its path.
Result<std::string> describe_this_machine(const Folder& folder);

}  // namespace allot::cli::local
