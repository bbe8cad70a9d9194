#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/config.h"

namespace allot::config {

// Where the workload manager that is installed on this machine, if any, keeps its configuration.
inline constexpr const char* kInstalledConfigs[] = {"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf"};

// Makes a site's configuration usable and safe for a local cluster, where this machine plays every node.
// Sizes and devices are trusted, and cgroups optional unless allot.conf requires them. A site's program is
// left out if this machine lacks it, or if one of the `installed` configurations names it too: a real epilog
// or health check, told of a job that the real cluster does not know, may kill its user's processes or drain
// a real node. Private folders are left out likewise, and unless `is_root`. Archives go in the state
// folder. Returns a warning for each program and private folder left out.
std::vector<std::string> fit_to_one_machine(model::Config& config, bool is_root,
                                            std::span<const char* const> installed = kInstalledConfigs);

}  // namespace allot::config
