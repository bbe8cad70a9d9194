#pragma once

#include "base/time.h"
#include "cluster.pb.h"

namespace allot::agent {

pb::Hardware measure_hardware(Time agent_start);
pb::NodeLoad measure_load();

}  // namespace allot::agent
