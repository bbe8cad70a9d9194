#pragma once

#include <span>
#include <string>

#include "unit/core/model_cluster.h"

// The scenario commands for reservations.
namespace allot::core {

// `reservation VERB NAME Key=Value...`, with scontrol's keys. `in=` and `until=` are durations from now.
pb::Request reservation_request(const ModelCluster& cluster, std::span<const std::string_view> words);

// `reservations`: a line for each, with its start and end as durations from now.
std::string describe_reservations(ModelCluster& cluster, Uid uid);

}  // namespace allot::core
