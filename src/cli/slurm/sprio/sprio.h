#pragma once

#include "base/options.h"

namespace allot::cli::sprio {

int run(Arguments arguments);

}  // namespace allot::cli::sprio
