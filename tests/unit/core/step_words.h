#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "unit/core/model_cluster.h"

namespace allot::core {

// Plays a scenario's command about steps, clients or hooks. None if it is about something else.
std::optional<std::string> play_step_command(ModelCluster& cluster,
                                             const std::vector<std::string_view>& words);

}  // namespace allot::core
