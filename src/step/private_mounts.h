#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "step.pb.h"

namespace allot::step {

// Moves this process to a new mount namespace, in which the policy's folders are empty and the user's. Their
// content goes in `store`, which must be empty and closed to others. The folders in `needed` stay in view.
Result<> mount_private_folders(const pb::PrivateFolders& policy, const Fd& store, const pb::User& user,
                               const std::vector<std::string>& needed);

}  // namespace allot::step
