#pragma once

#include "base/options.h"

namespace allot::cli::check {

// `allot check FILE`. Returns 1 if the cluster would not start.
int run(Arguments arguments);

}  // namespace allot::cli::check
