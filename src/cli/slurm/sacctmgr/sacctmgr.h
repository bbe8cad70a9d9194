#pragma once

#include "base/options.h"

namespace allot::cli::sacctmgr {

int run(Arguments arguments);

}  // namespace allot::cli::sacctmgr
