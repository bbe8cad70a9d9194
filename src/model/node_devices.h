#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cluster.pb.h"
#include "model/accelerators.h"

// A node's configured devices, joined to what its machine has.
namespace allot::model {

struct NodeDevice {
  const pb::GresSpec* kind = nullptr;
  std::uint32_t index = 0;                  // Among those of its name, as a share names it.
  std::uint64_t near_sockets = 0;           // None if that is not known.
  const pb::Accelerator* vendor = nullptr;  // Null if no row knows its file.
  bool is_detected = false;                 // gres.conf left it to the node.
  // With links followed. Detected devices have none unless all of them are found, because it is then not
  // known which is which.
  std::vector<std::string> files;
};

// In the order of `node`. They point into it and into `table`.
std::vector<NodeDevice> node_devices(const pb::NodeSpec& node, const AcceleratorTable& table,
                                     const std::string& root);

// Says how many of the device's kind were found, for a detected device that has no file.
std::string describe_shortage(const NodeDevice& device, const std::string& root);

}  // namespace allot::model
