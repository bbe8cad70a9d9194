#include "config/files.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "base/file.h"
#include "base/glob.h"
#include "base/text.h"

namespace allot::config {
namespace {

constexpr std::string_view kWildcards = "*?[";

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) == nullptr ? path : resolved.data();
}

// The files that `pattern` names within `folder`, in order of name.
Result<std::vector<std::string>> matching_files(const std::string& folder, const std::string& pattern) {
  std::vector<std::string> paths;
  if (pattern.find_first_of(kWildcards) == std::string::npos) {
    if (access((folder + pattern).c_str(), F_OK) == 0) paths.push_back(folder + pattern);
    return paths;
  }
  const auto stop_unless_absent = [](const char* /*path*/, int error) {
    return static_cast<int>(error != ENOENT && error != ENOTDIR);
  };
  glob_t found{};
  const int status =
      glob((without_wildcards(folder) + pattern).c_str(), GLOB_NOSORT, stop_unless_absent, &found);
  if (status == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (status != 0 && status != GLOB_NOMATCH) return fail("a folder of {} cannot be read", pattern);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

FileReader::FileReader(const std::string& slurm_conf, Findings& findings)
    : findings_(findings), folder_(folder_of(slurm_conf)) {}

std::string FileReader::absolute_folder() const {
  const std::string folder = folder_.starts_with('/') ? folder_ : real_path(folder_ + ".");
  return folder.ends_with('/') ? folder : folder + '/';
}

Result<std::vector<Line>> FileReader::read(const std::string& path) {
  std::vector<Line> lines;
  ALLOT_TRY(append_file(path, lines));
  return lines;
}

Result<> FileReader::append_file(const std::string& path, std::vector<Line>& lines) {
  std::string real = real_path(path);
  if (std::ranges::find(open_, real) != open_.end()) return fail("{} would include itself", path);
  if (open_.size() > limits::kIncludeDepth) {
    return fail("{} is nested deeper than the limit of {} files", path, limits::kIncludeDepth);
  }
  if (++files_read_ > kConfigFiles) return fail("{} is past the limit of {} files", path, kConfigFiles);
  const Result<std::string> text = read_file(path, kConfigBytes - bytes_read_);
  if (!text && text.error().fault == Fault::too_large) {
    return fail("{} takes the configuration past the limit of {} MiB", path, kConfigBytes / limits::kMiB);
  }
  ALLOT_TRY(text);
  bytes_read_ += text->size();

  open_.push_back(std::move(real));
  for (Line& line : parse_lines(*text, findings_.add_file(path), findings_)) {
    for (const Pair& pair : line) {
      if (equals_any_case(pair.key, "ClusterName")) cluster_name_ = to_lower(pair.value);
    }
    if (line.size() == 1 && equals_any_case(line[0].key, kInclude)) {
      include(line[0], path, lines);
    } else {
      lines.push_back(std::move(line));
    }
  }
  open_.pop_back();
  return {};
}

// A relative name is sought beside slurm.conf, then beside the file that includes it.
Result<std::vector<std::string>> FileReader::files_named(std::string pattern,
                                                         const std::string& includer) const {
  for (std::size_t at = 0; (at = pattern.find("%c", at)) != std::string::npos; at += cluster_name_.size()) {
    if (cluster_name_.empty()) return fail("%c needs a ClusterName on an earlier line");
    if (pattern.size() >= PATH_MAX) return fail("the path is over the limit of {} bytes", PATH_MAX);
    pattern.replace(at, 2, cluster_name_);
  }
  const bool absolute = pattern.starts_with('/');
  ALLOT_ASSIGN(std::vector<std::string> paths, matching_files(absolute ? "" : folder_, pattern));
  if (paths.empty() && !absolute) {
    ALLOT_ASSIGN(paths, matching_files(folder_of(includer), pattern));
  }
  // Reading a missing file gives the best account of why it is missing.
  if (paths.empty() && pattern.find_first_of(kWildcards) == std::string::npos) {
    paths.push_back(absolute ? pattern : beside(pattern));
  }
  return paths;
}

void FileReader::include(const Pair& directive, const std::string& includer, std::vector<Line>& lines) {
  const auto report = [&](const Error& error) {
    findings_.mistake(directive.place, "Include: " + error.message);
  };
  const auto paths = files_named(directive.value, includer);
  if (!paths) {
    report(paths.error());
    return;
  }
  if (paths->empty()) findings_.doubt(directive.place, "Include: no file matches " + directive.value);
  for (const std::string& path : *paths) {
    if (files_read_ > kConfigFiles) return;  // Already reported.
    if (const Result<> read = append_file(path, lines); !read) report(read.error());
  }
}

}  // namespace allot::config
