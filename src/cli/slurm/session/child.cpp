#include "cli/slurm/session/child.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/process.h"
#include "base/text.h"
#include "cli/terminal.h"

namespace allot::cli::session {

std::optional<std::string> find_program(const std::string& name, const std::string& directory) {
  std::vector<std::string> candidates;
  const char* search = std::getenv("PATH");
  if (search != nullptr && name.find('/') == std::string::npos) {
    for (const std::string_view folder : split(search, ':'))
      candidates.push_back(fmt::format("{}/{}", folder.empty() ? "." : folder, name));
  }
  candidates.push_back(name);
  for (std::string& path : candidates) {
    if (!path.starts_with('/')) path.insert(0, directory + '/');
    struct stat status{};
    if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0)
      return path;
  }
  return std::nullopt;
}

Result<pid_t> start_child(std::string_view command, const std::vector<std::string>& words) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child < 0) return fail_errno("fork");
  if (child > 0) return child;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execvp(find_program(words[0], ".").value_or(words[0]).c_str(), exec_array(words).data());
  _exit(report_error(command,
                     fail_errno(fmt::format("Unable to run command \"{}\"", words[0])).value().message));
}

void set_variable(const std::string& entry) {
  const std::size_t equals = entry.find('=');
  if (equals != std::string::npos) setenv(entry.substr(0, equals).c_str(), entry.c_str() + equals + 1, 1);
}

std::optional<Outcome> reap_child(pid_t child) {
  int status = 0;
  const pid_t ended = waitpid(child, &status, WNOHANG);
  if (ended == 0) return std::nullopt;
  if (ended < 0) return Outcome{1};
  if (WIFSIGNALED(status)) return Outcome{.signal = static_cast<std::uint32_t>(WTERMSIG(status))};
  return Outcome{static_cast<std::uint32_t>(WEXITSTATUS(status))};
}

}  // namespace allot::cli::session
