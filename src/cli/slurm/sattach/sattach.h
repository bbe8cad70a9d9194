#pragma once

#include "base/options.h"

namespace allot::cli::sattach {

int run(Arguments arguments);

}  // namespace allot::cli::sattach
