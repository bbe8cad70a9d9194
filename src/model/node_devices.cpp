#include "model/node_devices.h"

#include <array>
#include <climits>
#include <cstdlib>
#include <map>

#include <fmt/core.h>

#include "base/text.h"

namespace allot::model {
namespace {

struct Detected {
  const pb::Accelerator* vendor = nullptr;
  std::vector<std::string> files;
};

// Of several vendors, the one with the most devices, and the first in the table among equals.
Detected detect_devices(const AcceleratorTable& table, std::string_view vendor, const std::string& root) {
  Detected best{find_vendor(table, vendor)};
  for (const pb::Accelerator& row : table) {
    if (vendor.empty() ? row.gres_name() != "gpu" : row.vendor() != vendor) continue;
    std::vector<std::string> files = find_devices(row, root);
    if (files.size() > best.files.size()) best = {&row, std::move(files)};
  }
  return best;
}

std::string without_links(std::string_view file, const std::string& root) {
  std::array<char, PATH_MAX> buffer{};
  const char* const real = realpath((root + std::string(file)).c_str(), buffer.data());
  const bool is_found = real != nullptr && std::string_view(real).starts_with(root + '/');
  return std::string(is_found ? std::string_view(real).substr(root.size()) : file);
}

}  // namespace

std::vector<NodeDevice> node_devices(const pb::NodeSpec& node, const AcceleratorTable& table,
                                     const std::string& root) {
  std::vector<NodeDevice> devices;
  std::map<std::string_view, std::uint32_t> counts;  // By name.
  for (const pb::GresSpec& kind : node.gres()) {
    if (kind.files().empty() || kind.name() == "mps" || kind.name() == "shard")
      continue;  // Those files are the GPUs'.
    const std::optional<std::string_view> wanted = vendor_to_detect(kind.files(0));
    const Detected found = wanted ? detect_devices(table, *wanted, root) : Detected();
    for (int place = 0; place < kind.files_size(); ++place) {
      NodeDevice& device = devices.emplace_back(NodeDevice{.kind = &kind,
                                                           .index = counts[kind.name()]++,
                                                           .vendor = found.vendor,
                                                           .is_detected = wanted.has_value()});
      if (place < kind.near_sockets_size()) device.near_sockets = kind.near_sockets(place);
      if (wanted) {
        if (std::ssize(found.files) >= kind.files_size()) device.files = {found.files[place]};
        continue;
      }
      for (const std::string_view file : split_list(kind.files(place))) {
        device.files.push_back(without_links(file, root));
        if (device.vendor == nullptr) device.vendor = vendor_of(table, device.files.back(), root);
      }
    }
  }
  return devices;
}

std::string describe_shortage(const NodeDevice& device, const std::string& root) {
  if (device.vendor == nullptr) return fmt::format("AutoDetect finds none of {} GPUs", device.kind->count());
  return fmt::format("AutoDetect finds {} of {} {} GPUs", find_devices(*device.vendor, root).size(),
                     device.kind->count(), device.vendor->vendor());
}

}  // namespace allot::model
