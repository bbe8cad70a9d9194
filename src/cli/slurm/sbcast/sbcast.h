#pragma once

#include "base/options.h"

namespace allot::cli::sbcast {

int run(Arguments arguments);

}  // namespace allot::cli::sbcast
