#pragma once

#include <set>
#include <string>
#include <string_view>

#include "accounts.pb.h"
#include "base/result.h"

namespace allot::cli::sacctmgr {

struct LoadOptions {
  std::string cluster;         // In place of the file's.
  std::set<pb::Entity> clean;  // Of these, what the file does not have is removed. Any implies the cluster.
};

// Reads what `sacctmgr dump` writes. A refusal, here or by the controller, names its line.
Result<pb::RegistryChange> read_dump(std::string_view text, const LoadOptions& options = {});

}  // namespace allot::cli::sacctmgr
