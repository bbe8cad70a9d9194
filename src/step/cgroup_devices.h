#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "step/cgroup.h"

namespace allot::step::cgroups {

struct DeviceNumber {
  bool is_block = false;
  std::uint32_t major_number = 0;
  std::uint32_t minor_number = 0;
};

// Of those of the files that are devices at present.
std::vector<DeviceNumber> device_numbers(std::span<const std::string> files);

// Keeps the cgroup's processes from opening these devices, by whatever name, and from making nodes for them.
Result<> deny_devices(const Cgroup& cgroup, std::span<const DeviceNumber> devices);

}  // namespace allot::step::cgroups
