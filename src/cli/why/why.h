#pragma once

#include "base/options.h"

namespace allot::cli::why {

int run(Arguments arguments);

}  // namespace allot::cli::why
