#pragma once

#include "base/options.h"

// The local cluster, and the verbs that are programs of their own. See docs/local-cluster.md.
namespace allot::cli::local {

int run_up(Arguments arguments);
int run_env(Arguments arguments);
int run_down(Arguments arguments);
int run_cert(Arguments arguments);
int run_backup(Arguments arguments);
int run_restore(Arguments arguments);
int run_simulate(Arguments arguments);

}  // namespace allot::cli::local
