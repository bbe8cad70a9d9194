#pragma once

#include "base/options.h"

namespace allot::cli::report {

int run(Arguments arguments);

}  // namespace allot::cli::report
