#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace allot::web {

unsigned status_for(Fault fault);

// In the shape of Slurm's errors. `source` is the route's path, or empty.
std::string error_body(const Error& error, std::string_view source);

}  // namespace allot::web
