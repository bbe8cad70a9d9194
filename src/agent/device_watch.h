#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "cluster.pb.h"
#include "policy.pb.h"

namespace allot::agent {

// Notices that a node has lost a device. It looks only at /dev and /sys, so it is cheap enough to ask every
// second, and cannot hang on a broken device.
class DeviceWatch {
 public:
  explicit DeviceWatch(std::string root = "") : root_(std::move(root)) {}

  // A sentence for each kind of configured device of which the machine lacks some now, with their names.
  // Where the policy trusts devices, only those that this watch has seen can be missed.
  std::vector<std::string> missing(const pb::NodeSpec& node, const pb::NodePolicy& policy);

 private:
  Result<std::vector<std::string>> files_of(const pb::GresSpec& kind, const pb::NodeSpec& node,
                                            const pb::NodePolicy& policy);
  std::vector<std::string> absent_files(const std::vector<std::string>& files, bool are_trusted);

  std::string root_;
  std::set<std::string> seen_;
  std::map<std::string, std::vector<std::string>> detected_;  // What was first found, by what was asked for.
};

}  // namespace allot::agent
