#pragma once

#include "base/options.h"

// `allot web` and `allot token`.
namespace allot::cli::tokens {

int run_web(Arguments arguments);
int run_token(Arguments arguments);

}  // namespace allot::cli::tokens
