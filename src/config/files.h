#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "base/result.h"
#include "config/syntax.h"

namespace allot::config {

// For all the files of one configuration together.
inline constexpr std::size_t kConfigBytes = 64 * limits::kMiB;
inline constexpr std::size_t kConfigFiles = 10'000;

// Reads the files of one configuration, putting included lines in the place of each Include.
class FileReader {
 public:
  FileReader(const std::string& slurm_conf, Findings& findings);

  // The path of a file in slurm.conf's folder.
  std::string beside(std::string_view name) const { return folder_ + std::string(name); }

  // That folder, absolute and with a slash at the end.
  std::string absolute_folder() const;

  // Fails only if `path` itself cannot be read. Faults in its content go to the findings.
  Result<std::vector<Line>> read(const std::string& path);

 private:
  Result<> append_file(const std::string& path, std::vector<Line>& lines);
  Result<std::vector<std::string>> files_named(std::string pattern, const std::string& includer) const;
  void include(const Pair& directive, const std::string& includer, std::vector<Line>& lines);

  Findings& findings_;
  std::string folder_;             // Empty, or ends with a slash.
  std::string cluster_name_;       // The last one read, for %c.
  std::vector<std::string> open_;  // Real paths, outermost first.
  std::size_t bytes_read_ = 0;
  std::size_t files_read_ = 0;
};

}  // namespace allot::config
