#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "cli/local/emulation.h"
#include "cli/local/folder.h"

namespace allot::cli::local {

// Starts whatever is not running, and returns when every node responds.
Result<> bring_up(const Folder& folder, const std::optional<std::string>& config_path,
                  const EmulationChoice& emulation);

// Cancels every job, then leaves no process of the cluster, whatever state it was in.
Result<> take_down(const Folder& folder);

}  // namespace allot::cli::local
