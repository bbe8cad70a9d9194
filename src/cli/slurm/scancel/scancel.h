#pragma once

#include "base/options.h"

namespace allot::cli::scancel {

int run(Arguments arguments);

}  // namespace allot::cli::scancel
