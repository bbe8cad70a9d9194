#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <string>

namespace allot::agent {

// The nearest folder above `path` in which a user other than root and this one could rename what leads to it.
// Scripts are run from the spool by name, so that user could have others' jobs run a script of theirs.
inline std::optional<std::string> open_folder_above(const std::string& path) {
  std::error_code ignored;
  std::filesystem::path folder = std::filesystem::weakly_canonical(path, ignored);
  while (folder.has_relative_path()) {
    folder = folder.parent_path();
    struct stat status{};
    if (stat(folder.c_str(), &status) != 0) continue;
    const bool is_shared = (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && (status.st_mode & S_ISVTX) == 0;
    if (is_shared || (status.st_uid != 0 && status.st_uid != geteuid())) return folder.string();
  }
  return std::nullopt;
}

}  // namespace allot::agent
