#include "model/device_survey.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/hostlist.h"
#include "base/text.h"

namespace allot::model {
namespace {

constexpr std::array<std::string_view, kUsualGpuVariables.size()> kVariableFlags{
    "nvidia_gpu_env", "amd_gpu_env", "intel_gpu_env", "opencl_env"};

std::string kind_label(const SurveyedDevice& device) {
  return device.vendor->gres_name() + ":" + device.type;
}

// As the configuration will number them: type by type, in the order of each type's first file.
void put_in_numbered_order(std::vector<SurveyedDevice>& devices) {
  std::map<std::string, std::string> first_files;
  for (const SurveyedDevice& device : devices)
    first_files.try_emplace(kind_label(device), join(device.files));
  std::ranges::stable_sort(devices, natural_less, [&](const SurveyedDevice& device) -> const std::string& {
    return first_files.at(kind_label(device));
  });
}

std::string links_of(const SurveyedDevice& device, std::span<const SurveyedDevice> all) {
  std::vector<std::string> counts;
  for (const SurveyedDevice& other : all) {
    if (other.vendor->gres_name() != device.vendor->gres_name()) continue;
    const auto link = device.links.find(other.files[0]);
    counts.push_back(&other == &device ? "-1"
                                       : std::to_string(link == device.links.end() ? 0 : link->second));
  }
  return join(counts);
}

std::string gres_line(std::string_view node, const SurveyedDevice& device,
                      std::span<const SurveyedDevice> all) {
  const pb::Accelerator& vendor = *device.vendor;
  std::string line = fmt::format("NodeName={} Name={} Type={} {}={}", node, vendor.gres_name(), device.type,
                                 device.files.size() == 1 ? "File" : "MultipleFiles", join(device.files));
  if (!device.cores.empty()) line += " Cores=" + device.cores;
  if (!device.links.empty()) line += " Links=" + links_of(device, all);
  // Where Slurm has a flag for just the vendor's variable, that keeps the other vendors' out.
  const auto* usual = std::ranges::find(kUsualGpuVariables, join(vendor.variables()));
  if (usual != kUsualGpuVariables.end())
    line += fmt::format(" Flags={}", kVariableFlags.at(usual - kUsualGpuVariables.begin()));
  if (!device.remark.empty()) line += "  # " + device.remark;
  return line + '\n';
}

}  // namespace

std::vector<SurveyedDevice> survey_devices(const AcceleratorTable& table, const std::string& root) {
  std::vector<SurveyedDevice> devices;
  for (const pb::Accelerator& vendor : table) {
    for (std::string& file : find_devices(vendor, root))
      devices.push_back({.vendor = &vendor, .type = to_lower(vendor.vendor()), .files = {std::move(file)}});
  }
  return devices;
}

DeviceDeclaration declare_devices(std::string_view node, std::vector<SurveyedDevice> devices) {
  put_in_numbered_order(devices);
  DeviceDeclaration declared;
  std::vector<std::string> kinds;
  for (const SurveyedDevice& device : devices) {
    const std::string label = kind_label(device);
    std::string kind = fmt::format("{}:{}", label, std::ranges::count(devices, label, kind_label));
    if (kinds.empty() || kinds.back() != kind) kinds.push_back(std::move(kind));
    declared.gres_conf += gres_line(node, device, devices);
  }
  if (!kinds.empty()) declared.gres = " Gres=" + join(kinds);
  return declared;
}

}  // namespace allot::model
