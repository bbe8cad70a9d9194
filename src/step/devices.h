#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "step.pb.h"

// Which of a node's devices a step may open, and by what numbers its tasks know them. `root` is as in
// model/accelerators.h.
namespace allot::step {

struct DeviceView {
  std::vector<std::string> variables;  // NAME=value. They win over the launch's.
  std::vector<std::string> unset;      // Names that must not be inherited, even from the launch.
  std::string remark;                  // For the task's standard error, as `verbose` asks.
};

// One for each of the slot's tasks, or one for a script. `task_sockets` has for each a bit for every declared
// socket that it runs on, and `is_confined` says that it can open only its step's devices. It fails for the
// user's own mistakes, and for a device that the node cannot find.
Result<std::vector<DeviceView>> plan_device_views(const pb::StepOrder& order,
                                                  std::span<const std::uint64_t> task_sockets,
                                                  bool is_confined, const std::string& root = "");

// The node's device files that the holder of this share must not open. Some may not exist.
std::vector<std::string> forbidden_devices(const pb::Surroundings& surroundings, const pb::NodeShare& share,
                                           const std::string& root = "");

}  // namespace allot::step
