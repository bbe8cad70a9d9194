#pragma once

#include "base/options.h"

// The commands that follow what happens, in place of polling. See docs/events.md.
namespace allot::cli::follow {

int run_watch(Arguments arguments);
int run_wait(Arguments arguments);
int run_logs(Arguments arguments);

}  // namespace allot::cli::follow
