#pragma once

#include "base/options.h"

namespace allot::cli::me {

int run(Arguments arguments);

}  // namespace allot::cli::me
