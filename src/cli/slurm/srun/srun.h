#pragma once

#include "base/options.h"

namespace allot::cli::srun {

int run(Arguments arguments);

}  // namespace allot::cli::srun
