#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "step.pb.h"

// Which of a node's devices a step may open, and by what numbers its tasks know them.
namespace allot::step {

struct DeviceView {
  std::vector<std::string> variables;  // NAME=value. They win over the launch's.
  std::vector<std::string> unset;      // Names that must not be inherited.
  std::string remark;                  // For the task's standard error, as `verbose` asks.
};

// For the slot's `task`th rank, or for a script. `cpus` are those of its Binding, and `is_confined` says that
// it can open only its step's devices. It fails for the user's own mistakes.
Result<DeviceView> device_view(const pb::StepOrder& order, std::size_t task, std::span<const unsigned> cpus,
                               bool is_confined);

// The node's device files that the holder of this share must not open.
std::vector<std::string> forbidden_devices(const pb::Surroundings& surroundings, const pb::NodeShare& share);

}  // namespace allot::step
