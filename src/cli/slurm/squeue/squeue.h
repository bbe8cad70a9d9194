#pragma once

#include "base/options.h"

namespace allot::cli::squeue {

int run(Arguments arguments);

}  // namespace allot::cli::squeue
