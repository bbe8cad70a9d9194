#pragma once

#include "base/options.h"

namespace allot::cli::sshare {

int run(Arguments arguments);

}  // namespace allot::cli::sshare
