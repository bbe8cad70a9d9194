#include "agent/device_watch.h"

#include <unistd.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "model/node_devices.h"

namespace allot::agent {

std::vector<std::string> DeviceWatch::missing(const pb::NodeSpec& node, const pb::NodePolicy& policy) {
  std::vector<std::string> faults;
  for (const pb::GresSpec& kind : node.gres()) {
    const Result<std::vector<std::string>> files = files_of(kind, node, policy);
    if (!files) {
      if (!policy.trusts_devices()) faults.push_back(files.error().message);
      continue;
    }
    if (std::vector<std::string> absent = absent_files(*files, policy.trusts_devices()); !absent.empty())
      faults.push_back(
          fmt::format("gres/{} is missing {}", kind.name(), fold_sorted_hostlist(std::move(absent))));
  }
  return faults;
}

// Detected devices are sought until all are found, and from then on are known by name.
Result<std::vector<std::string>> DeviceWatch::files_of(const pb::GresSpec& kind, const pb::NodeSpec& node,
                                                       const pb::NodePolicy& policy) {
  if (kind.files().empty() || !model::vendor_to_detect(kind.files(0))) {
    std::vector<std::string> files;
    for (const std::string& entry : kind.files()) {
      for (const std::string_view file : split_list(entry)) files.emplace_back(file);
    }
    return files;
  }
  std::vector<std::string>& found = detected_[fmt::format("{}:{}", kind.files(0), kind.count())];
  if (!found.empty()) return found;
  const model::AcceleratorTable table = model::accelerator_table(policy);
  for (const model::NodeDevice& device : model::node_devices(node, table, root_)) {
    if (device.kind != &kind) continue;
    if (device.files.empty()) return fail("{}", model::describe_shortage(device, root_));
    found.push_back(device.files[0]);
  }
  return found;
}

std::vector<std::string> DeviceWatch::absent_files(const std::vector<std::string>& files, bool are_trusted) {
  std::vector<std::string> absent;
  for (const std::string& file : files) {
    if (access((root_ + file).c_str(), F_OK) == 0) {
      seen_.insert(file);
    } else if (!are_trusted || seen_.contains(file)) {
      absent.push_back(file);
    }
  }
  return absent;
}

}  // namespace allot::agent
