#pragma once

#include "base/options.h"

namespace allot::cli::salloc {

int run(Arguments arguments);

}  // namespace allot::cli::salloc
