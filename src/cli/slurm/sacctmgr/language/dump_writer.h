#pragma once

#include <string>

#include "model/accounts/registry.h"

namespace allot::cli::sacctmgr {

// Every QOS and one cluster's tree, in Slurm's flat file. The cluster must have its root.
std::string write_dump(const model::Registry& registry, const std::string& cluster);

}  // namespace allot::cli::sacctmgr
