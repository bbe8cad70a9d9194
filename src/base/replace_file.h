#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "base/result.h"

namespace allot {

// Readers see the old content or the new, never a part. It is not synced, and `mode` ignores the umask.
Result<> replace_file(const std::string& path, std::string_view content, mode_t mode);

}  // namespace allot
