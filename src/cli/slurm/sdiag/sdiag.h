#pragma once

#include "base/options.h"

namespace allot::cli::sdiag {

int run(Arguments arguments);

}  // namespace allot::cli::sdiag
