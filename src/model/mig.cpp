#include "model/mig.h"

#include <algorithm>

#include "base/file.h"
#include "base/glob.h"
#include "base/limits.h"
#include "base/text.h"

namespace allot::model {
namespace {

// Of the line `Key: value`.
std::string_view driver_field(std::string_view text, std::string_view key) {
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key)) return trim(line.substr(key.size()));
  }
  return {};
}

}  // namespace

bool is_mig_capability(std::string_view file) { return file.starts_with(kMigCapabilityPrefix); }

MigDirectory::MigDirectory(const std::string& root) {
  const std::string minors =
      read_file(root + "/proc/driver/nvidia-caps/mig-minors", limits::kMiB).value_or("");
  for (const std::string_view line : split(minors, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() == 2)
      capabilities_.push_back({std::string(words[0]), fmt::format("{}{}", kMigCapabilityPrefix, words[1])});
  }
  for (const std::string& path : matching_paths("/proc/driver/nvidia/gpus/*/information", root)) {
    const std::string text = read_file(root + path, limits::kMiB).value_or("");
    const std::string_view uuid = driver_field(text, "GPU UUID:");
    // The driver writes question marks for a GPU that it has not started.
    if (uuid.starts_with("GPU-") && uuid.find('?') == std::string_view::npos)
      gpus_.push_back({std::string(uuid), fmt::format("/dev/nvidia{}", driver_field(text, "Device Minor:"))});
  }
}

std::vector<std::string> MigDirectory::files_of(unsigned minor, unsigned gpu_instance,
                                                unsigned compute_instance) const {
  std::vector<std::string> files{fmt::format("/dev/nvidia{}", minor)};
  const std::string instance = fmt::format("gpu{}/gi{}", minor, gpu_instance);
  for (const std::string& name :
       {instance + "/access", fmt::format("{}/ci{}/access", instance, compute_instance)}) {
    const auto capability = std::ranges::find(capabilities_, name, &Entry::name);
    if (capability == capabilities_.end()) return {};
    files.push_back(capability->file);
  }
  return files;
}

std::optional<std::string> MigDirectory::cuda_name(std::span<const std::string> files) const {
  const auto is_named = [&](const Entry& entry) { return std::ranges::count(files, entry.file) > 0; };
  const auto gpu = std::ranges::find_if(gpus_, is_named);
  if (gpu == gpus_.end()) return std::nullopt;
  if (std::ranges::none_of(files, is_mig_capability)) return gpu->name;
  for (const Entry& capability : capabilities_) {
    if (!is_named(capability)) continue;
    const std::vector<std::string_view> parts = split(capability.name, '/');
    if (parts.size() == 4 && parts[1].starts_with("gi") && parts[2].starts_with("ci"))
      return fmt::format("MIG-{}/{}/{}", gpu->name, parts[1].substr(2), parts[2].substr(2));
  }
  return std::nullopt;
}

}  // namespace allot::model
