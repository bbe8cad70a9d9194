#pragma once

#include "base/options.h"

namespace allot::cli::seff {

int run(Arguments arguments);

}  // namespace allot::cli::seff
