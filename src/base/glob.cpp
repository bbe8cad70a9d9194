#include "base/glob.h"

#include <glob.h>

#include <algorithm>

#include "base/hostlist.h"

namespace allot {

std::string without_wildcards(std::string_view path) {
  std::string escaped;
  for (const char letter : path) {
    if (std::string_view("\\*?[").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::vector<std::string> matching_paths(const std::string& pattern, const std::string& root) {
  std::vector<std::string> paths;
  glob_t found{};
  if (glob((without_wildcards(root) + pattern).c_str(), GLOB_NOSORT, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  for (std::string& path : paths) path.erase(0, root.size());
  std::ranges::sort(paths, natural_less);
  return paths;
}

}  // namespace allot
