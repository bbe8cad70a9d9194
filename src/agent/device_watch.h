#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "cluster.pb.h"
#include "policy.pb.h"

namespace allot::agent {

// A sentence for each configured device that the machine does not have now. Cheap enough to ask every second.
std::vector<std::string> missing_devices(const pb::NodeSpec& node, const pb::NodePolicy& policy);

// For `allot-agent -C`: this machine's NodeName line and its lines for gres.conf.
Result<std::string> describe_machine();

}  // namespace allot::agent
