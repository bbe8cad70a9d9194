#include "agent/device_watch.h"

namespace allot::agent {

std::vector<std::string> missing_devices(const pb::NodeSpec& /*node*/, const pb::NodePolicy& /*policy*/) {
  return {};
}

Result<std::string> describe_machine() { return fail(Fault::not_supported); }

}  // namespace allot::agent
