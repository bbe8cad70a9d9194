#pragma once

#include "base/options.h"

namespace allot::cli::scontrol {

int run(Arguments arguments);

}  // namespace allot::cli::scontrol
