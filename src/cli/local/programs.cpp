#include "cli/local/programs.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <filesystem>

#include "base/limits.h"
#include "base/process.h"
#include "base/replace_file.h"
#include "base/text.h"

namespace allot::cli::local {
namespace {

namespace fs = std::filesystem;

fs::path own_folder() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path();
}

std::vector<std::string> command_line(std::string_view program, Arguments arguments) {
  std::vector<std::string> words{program_path(program)};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

bool others_can_run(const fs::path& program) {
  std::error_code ignored;
  return !first_closed_folder(program.parent_path()) &&
         (fs::status(program, ignored).permissions() & fs::perms::others_exec) != fs::perms::none;
}

bool is_for_users(const fs::path& program) { return program == "allot" || program == "allot-sbatch"; }

// The programs for users are copied, and the commands are links to the copies. The daemons, which root alone
// runs, are links to where they are.
Result<> share_programs(const fs::path& from, const fs::path& to) {
  constexpr std::size_t kLargestProgram = 1024 * limits::kMiB;
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const fs::path name = entry.path().filename();
    const bool is_command = entry.is_symlink() && is_for_users(fs::read_symlink(entry));
    if (is_for_users(name)) {
      ALLOT_ASSIGN(const std::string program, read_file(entry.path(), kLargestProgram));
      ALLOT_TRY(replace_file(to / name, program, 0755));
    } else if (is_command || name.string().starts_with("allot-")) {
      fs::remove(to / name);
      fs::create_symlink(is_command ? fs::read_symlink(entry) : entry.path(), to / name);
    }
  }
  return {};
}

}  // namespace

std::string program_path(std::string_view name) { return own_folder() / name; }

Error become(std::string_view program, Arguments arguments) {
  const std::vector<std::string> words = command_line(program, arguments);
  execv(words[0].c_str(), exec_array(words).data());
  return fail_errno("cannot start " + words[0]).value();
}

Result<pid_t> start_detached(std::string_view program, Arguments arguments, const std::string& log) {
  std::signal(SIGCHLD, SIG_DFL);  // If the caller ignored it, a child would vanish without a status.
  return spawn_detached({.words = command_line(program, arguments), .directory = "/", .log = log});
}

Result<> run_to_end(std::string_view program, Arguments arguments, const std::string& log) {
  ALLOT_ASSIGN(const pid_t pid, start_detached(program, arguments, log));
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0) return fail_errno("waitpid");
  if (status != 0) return fail("{} failed{}", program, quote_log(log));
  return {};
}

std::string quote_log(const std::string& log) {
  constexpr off_t kTailBytes = 4096;
  constexpr std::size_t kTailLines = 10;
  const Fd file(open(log.c_str(), O_RDONLY | O_CLOEXEC));
  lseek(file.get(), -kTailBytes, SEEK_END);  // Fails, and so stays at the start, if the file is shorter.
  const std::string text = read_all(file.get(), limits::kMiB).value_or("");
  if (text.empty()) return fmt::format("; {} is empty", log);
  const auto lines = split(trim(text), '\n');
  return fmt::format("; the end of {}:\n  {}", log,
                     join(std::span(lines).last(std::min(lines.size(), kTailLines)), "\n  "));
}

Result<> share_commands(const Folder& folder) {
  const fs::path own = own_folder();
  const fs::path shared = folder.run("bin");
  try {
    const bool needed = fs::exists(shared) || (geteuid() == 0 && !others_can_run(own / "allot"));
    if (!needed || own == shared) return {};
    fs::create_directory(shared);
    return share_programs(own, shared);
  } catch (const fs::filesystem_error& error) {
    return fail("cannot share the commands: {}", error.what());
  }
}

std::string commands_folder(const Folder& folder) {
  const std::string shared = folder.run("bin");
  return access(shared.c_str(), F_OK) == 0 ? shared : own_folder().string();
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("/._-").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return fmt::format("'{}'", join(split(text, '\''), R"('\'')"));
}

}  // namespace allot::cli::local
