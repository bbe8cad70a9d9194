#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "unit/core/model_cluster.h"

namespace allot::core {

// `licenses` lists them. `report SERVER NAME=COUNT...` delivers an lmstat report, and says if that is stored.
std::optional<std::string> play_license_command(ModelCluster& cluster,
                                                std::span<const std::string_view> words);

pb::ClusterView::License license_named(ModelCluster& cluster, std::string_view name);

}  // namespace allot::core
