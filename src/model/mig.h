#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The parts of an NVIDIA GPU that is divided by MIG. A job needs three files for one: the GPU's own, and a
// capability each for its GPU instance and its compute instance. `root` is as in accelerators.h.
namespace allot::model {

inline constexpr std::string_view kMigCapabilityPrefix = "/dev/nvidia-caps/nvidia-cap";

bool is_mig_capability(std::string_view file);

// What the driver says of them in /proc. Reading that may wait for the driver.
class MigDirectory {
 public:
  explicit MigDirectory(const std::string& root);

  // The three files, or none if the driver does not list the part.
  std::vector<std::string> files_of(unsigned minor, unsigned gpu_instance, unsigned compute_instance) const;

  // How CUDA_VISIBLE_DEVICES names the part, or the whole GPU, that has these files.
  std::optional<std::string> cuda_name(std::span<const std::string> files) const;

 private:
  struct Entry {
    std::string name;
    std::string file;
  };
  std::vector<Entry> capabilities_;  // Named like gpu0/gi1/ci0/access.
  std::vector<Entry> gpus_;          // Named by UUID.
};

}  // namespace allot::model
