#include "step/devices.h"

namespace allot::step {

Result<DeviceView> device_view(const pb::StepOrder& /*order*/, std::size_t /*task*/,
                               std::span<const unsigned> /*cpus*/, bool /*is_confined*/) {
  return {};
}

std::vector<std::string> forbidden_devices(const pb::Surroundings& /*surroundings*/,
                                           const pb::NodeShare& /*share*/) {
  return {};
}

}  // namespace allot::step
