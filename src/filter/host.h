#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace allot::filter {

// The first argument under which the controller starts itself to run the script.
inline constexpr std::string_view kHostArgument = "--host-job-submit";

// The body of that process. The arguments after the first are the path, the bytes of memory and the log's
// level.
Result<> host_script(std::span<const std::string> arguments);

}  // namespace allot::filter
