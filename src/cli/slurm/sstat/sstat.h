#pragma once

#include "base/options.h"

namespace allot::cli::sstat {

int run(Arguments arguments);

}  // namespace allot::cli::sstat
