#pragma once

#include "base/options.h"

namespace allot::cli::sacct {

int run(Arguments arguments);

}  // namespace allot::cli::sacct
