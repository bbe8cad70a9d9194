#pragma once

#include "base/options.h"

namespace allot::cli::sreport {

int run(Arguments arguments);

}  // namespace allot::cli::sreport
