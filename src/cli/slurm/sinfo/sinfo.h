#pragma once

#include "base/options.h"

namespace allot::cli::sinfo {

int run(Arguments arguments);

}  // namespace allot::cli::sinfo
