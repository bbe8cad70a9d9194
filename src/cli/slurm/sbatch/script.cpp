#include "cli/slurm/sbatch/script.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

namespace allot::cli::sbatch {
namespace {

bool is_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode);
}

std::string locate_script(const std::string& name, std::string_view work_dir) {
  if (name.starts_with('/') || is_file(name)) return name;
  std::vector<std::string_view> folders{work_dir};
  if (const char* path = std::getenv("PATH"); path != nullptr && name.find('/') == std::string::npos) {
    std::ranges::copy(split(path, ':'), std::back_inserter(folders));
  }
  for (const std::string_view folder : folders) {
    if (std::string path = fmt::format("{}/{}", folder, name); !folder.empty() && is_file(path)) return path;
  }
  return name;
}

Failed refuse_large_script() {
  return fail(Fault::too_large, "the script is larger than the limit of {} bytes", limits::kScriptBytes);
}

Result<Script> read_script_file(const std::string& name, std::string_view work_dir) {
  std::string path = locate_script(name, work_dir);
  auto text = read_file(path, limits::kScriptBytes);
  if (text) return Script{std::move(*text), name.substr(name.rfind('/') + 1), std::move(path)};
  if (text.error().fault == Fault::too_large) return refuse_large_script();
  return fail("Unable to open file {}", text.error().message);
}

std::size_t line_of(std::string_view text, std::size_t offset) {
  return static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n')) + 1;
}

std::string why_no_interpreter(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF"))
    return "Line 1 starts with a byte order mark: save it as UTF-8 without one";
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return "Line 1 is in UTF-16: save it as UTF-8";
  if (const std::size_t at = text.find("\n#!"); at != std::string_view::npos) {
    return fmt::format("The #! on line {} must be on line 1", line_of(text, at + 1));
  }
  return "Line 1 must start with #! and an interpreter, such as #!/bin/sh";
}

}  // namespace

Result<Script> load_script(const job_options::JobOptions& command_line, Arguments operands) {
  if (command_line.wrap) {
    if (!operands.empty()) return fail("Script arguments not permitted with --wrap option");
    return Script{
        fmt::format("#!/bin/sh\n# This script was created by sbatch --wrap.\n\n{}\n", *command_line.wrap),
        "wrap"};
  }
  if (!operands.empty()) {
    if (operands[0] == ":") return fail("heterogeneous jobs are not supported");
    return read_script_file(operands[0], command_line.request.invocation().work_dir());
  }
  auto text = read_all(STDIN_FILENO, limits::kScriptBytes);
  if (text) return Script{std::move(*text), "sbatch"};
  if (text.error().fault == Fault::too_large) return refuse_large_script();
  return fail("standard input: {}", text.error().message);
}

Result<> check_script(std::string_view text) {
  if (text.empty()) return fail("Batch script is empty!");
  if (trim(text).empty()) return fail("Batch script contains only whitespace!");
  if (!text.starts_with("#!"))
    return fail("This does not look like a batch script. {}", why_no_interpreter(text));
  if (const std::size_t at = text.find('\0'); at != std::string_view::npos) {
    return fail("A script may not contain a NULL character '\\0', and line {} has one", line_of(text, at));
  }
  if (const std::size_t at = text.find("\r\n"); at != std::string_view::npos) {
    return fail("Batch script contains DOS line breaks (\\r\\n), first on line {}: convert it with dos2unix",
                line_of(text, at));
  }
  if (text.find('\r') < text.find('\n')) {
    return fail(
        "Line 1 ends with a carriage return (\\r) where a line feed (\\n) belongs: convert it with mac2unix");
  }
  return {};
}

}  // namespace allot::cli::sbatch
