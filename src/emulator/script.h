#pragma once

#include <string_view>

#include "base/time.h"

namespace allot::emulator {

inline constexpr Duration kForEver = std::chrono::years{1000};

// How long a script would run: what it sleeps if `sleep` is its only command, and otherwise no time.
Duration run_time_of(std::string_view script);

}  // namespace allot::emulator
