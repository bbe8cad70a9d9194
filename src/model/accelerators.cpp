#include "model/accelerators.h"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "base/file.h"
#include "base/glob.h"
#include "base/limits.h"
#include "base/task_set.h"
#include "base/text.h"

namespace allot::model {
namespace {

// As on an Accelerator line of allot.conf.
struct VendorRow {
  std::string_view vendor;
  std::string_view variables;
  std::string_view devices;
  std::uint16_t pci_vendor = 0;
  std::string_view companions;
  std::string_view shared_files;
  std::string_view displaces;
};

constexpr VendorRow kVendors[] = {
    {.vendor = "NVIDIA",
     .variables = "CUDA_VISIBLE_DEVICES",
     .devices = "/dev/nvidia[0-9]*",
     .shared_files = "/dev/nvidiactl,/dev/nvidia-uvm,/dev/nvidia-uvm-tools,/dev/nvidia-modeset"},
    {.vendor = "AMD", .variables = "ROCR_VISIBLE_DEVICES", .pci_vendor = 0x1002, .shared_files = "/dev/kfd"},
    {.vendor = "Intel", .variables = "ZE_AFFINITY_MASK", .pci_vendor = 0x8086},
    {.vendor = "Ascend",
     .variables = "ASCEND_RT_VISIBLE_DEVICES",
     .devices = "/dev/davinci[0-9]*",
     .shared_files = "/dev/davinci_manager,/dev/devmm_svm,/dev/hisi_hdc"},
    {.vendor = "Hygon",
     .variables = "HIP_VISIBLE_DEVICES",
     .pci_vendor = 0x1d94,
     .shared_files = "/dev/kfd,/dev/mkfd",
     .displaces = "ROCR_VISIBLE_DEVICES"},
    {.vendor = "Cambricon",
     .variables = "MLU_VISIBLE_DEVICES",
     .devices = "/dev/cambricon_dev[0-9]*",
     .companions = "/dev/cambricon_ipcm%n,/dev/cambr-msgq:%n,/dev/cambr-rpc:%n,/dev/cmsg_ctrl%n,/dev/commu%n",
     .shared_files = "/dev/cambricon_ctl,/dev/cambricon_gdr"},
    {.vendor = "Iluvatar",
     .variables = "CUDA_VISIBLE_DEVICES",
     .devices = "/dev/iluvatar[0-9]*",
     .shared_files = "/dev/itrctl"},
    {.vendor = "Kunlunxin",
     .variables = "XPU_VISIBLE_DEVICES",
     .devices = "/dev/xpu[0-9]*",
     .shared_files = "/dev/xpuctrl"},
    {.vendor = "MetaX",
     .variables = "MACA_VISIBLE_DEVICES,CUDA_VISIBLE_DEVICES",
     .pci_vendor = 0x9999,
     .shared_files = "/dev/mxcd"},
    {.vendor = "MooreThreads", .variables = "MUSA_VISIBLE_DEVICES", .devices = "/dev/mtgpu.[0-9]*"},
};

constexpr std::string_view kToDetect = "detect:";
constexpr std::string_view kDriFolder = "/dev/dri/";

pb::Accelerator to_message(const VendorRow& row) {
  pb::Accelerator vendor;
  const auto fill = [](auto* list, std::string_view items) {
    for (const std::string_view item : split_list(items)) list->Add(std::string(item));
  };
  vendor.set_vendor(std::string(row.vendor));
  if (!row.devices.empty()) vendor.set_device_pattern(std::string(row.devices));
  if (row.pci_vendor != 0) vendor.add_pci_vendors(row.pci_vendor);
  fill(vendor.mutable_variables(), row.variables);
  fill(vendor.mutable_companions(), row.companions);
  fill(vendor.mutable_shared_files(), row.shared_files);
  fill(vendor.mutable_displaced_variables(), row.displaces);
  return vendor;
}

// Where sysfs describes the device behind a card node or a render node. Empty for any other file.
std::string drm_device_folder(const std::string& file) {
  return file.starts_with(kDriFolder)
             ? fmt::format("/sys/class/drm/{}/device/", file.substr(kDriFolder.size()))
             : "";
}

bool has_pci_id_of(const pb::Accelerator& vendor, const std::string& file, const std::string& root) {
  constexpr std::size_t kLongestId = 64;
  const std::string folder = drm_device_folder(file);
  if (vendor.pci_vendors().empty() || folder.empty()) return false;
  const std::string text = read_file(root + folder + "vendor", kLongestId).value_or("");
  const std::optional<std::uint16_t> id = parse_pci_id(trim(text));
  return id && std::ranges::count(vendor.pci_vendors(), *id) > 0;
}

}  // namespace

AcceleratorTable accelerator_table(const pb::NodePolicy& policy) {
  AcceleratorTable table;
  for (const VendorRow& row : kVendors) table.push_back(to_message(row));
  for (const pb::Accelerator& own : policy.accelerators()) {
    const auto same = std::ranges::find(table, own.vendor(), &pb::Accelerator::vendor);
    (same == table.end() ? table.emplace_back() : *same) = own;
  }
  return table;
}

const pb::Accelerator* find_vendor(const AcceleratorTable& table, std::string_view vendor) {
  const auto row =
      std::ranges::find_if(table, [&](const auto& each) { return equals_any_case(each.vendor(), vendor); });
  return row == table.end() ? nullptr : &*row;
}

const pb::Accelerator* vendor_of(const AcceleratorTable& table, const std::string& file,
                                 const std::string& root) {
  const auto row = std::find_if(table.rbegin(), table.rend(), [&](const pb::Accelerator& each) {
    return fnmatch(each.device_pattern().c_str(), file.c_str(), FNM_PATHNAME) == 0 ||
           has_pci_id_of(each, file, root);
  });
  return row == table.rend() ? nullptr : &*row;
}

std::vector<std::string> find_devices(const pb::Accelerator& vendor, const std::string& root) {
  if (vendor.has_device_pattern()) return matching_paths(vendor.device_pattern(), root);
  std::vector<std::string> nodes = matching_paths("/dev/dri/renderD[0-9]*", root);
  std::erase_if(nodes, [&](const std::string& node) { return !has_pci_id_of(vendor, node, root); });
  return nodes;
}

std::vector<std::string> companions_of(const pb::Accelerator& vendor, const std::string& file,
                                       const std::string& root) {
  const std::string number = file.substr(file.find_last_not_of("0123456789") + 1);
  std::vector<std::string> patterns(vendor.companions().begin(), vendor.companions().end());
  for (std::string& pattern : patterns) {
    for (std::size_t at = 0; (at = pattern.find("%n", at)) != std::string::npos;)
      pattern.replace(at, 2, number);
  }
  if (const std::string folder = drm_device_folder(file); !folder.empty()) {
    for (const std::string& sibling : matching_paths(without_wildcards(folder) + "drm/*", root))
      patterns.push_back(fmt::format("{}{}", kDriFolder, sibling.substr(sibling.rfind('/') + 1)));
  }
  std::vector<std::string> files;
  for (const std::string& pattern : patterns)
    std::ranges::move(matching_paths(pattern, root), std::back_inserter(files));
  std::erase(files, file);
  return files;
}

std::vector<unsigned> cpus_near(const std::string& file, const std::string& root) {
  const std::string folder = drm_device_folder(file);
  if (folder.empty()) return {};
  const std::string list = read_file(root + folder + "local_cpulist", limits::kMiB).value_or("");
  return TaskSet::parse(trim(list)).value_or(TaskSet()).to_vector();
}

std::string detected_device(std::string_view vendor) { return fmt::format("{}{}", kToDetect, vendor); }

std::optional<std::string_view> vendor_to_detect(std::string_view entry) {
  return entry.starts_with(kToDetect) ? std::optional(entry.substr(kToDetect.size())) : std::nullopt;
}

std::optional<std::uint16_t> parse_pci_id(std::string_view text) {
  if (starts_with_any_case(text, "0x")) text.remove_prefix(2);
  std::uint16_t id = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, id, 16);
  return error == std::errc{} && stop == end ? std::optional(id) : std::nullopt;
}

}  // namespace allot::model
