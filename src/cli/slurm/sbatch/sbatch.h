#pragma once

#include "base/options.h"

namespace allot::cli::sbatch {

int run(Arguments arguments);

}  // namespace allot::cli::sbatch
