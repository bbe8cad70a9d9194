// What `su - USER -c env` would print, learnt without root and so without PAM.

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/file.h"
#include "base/limits.h"
#include "base/process.h"
#include "base/text.h"
#include "step/environment.h"
#include "step/system.h"

namespace allot::step {
namespace {

using namespace std::string_view_literals;

// Profiles print, and leave daemons that hold the pipe, so the entries stand between two marks. The command
// means the same to sh, csh and fish.
constexpr std::string_view kDumpCommand = "echo ALLOT-LOGIN-BEGIN; /usr/bin/env -0; echo ALLOT-LOGIN-END";
constexpr std::string_view kDumpBegin = "ALLOT-LOGIN-BEGIN\n";
constexpr std::string_view kDumpEnd = "\0ALLOT-LOGIN-END\n"sv;

// An account that may not log in still has the machine's profile.
std::string login_shell(const pb::User& user) {
  const std::string& shell = user.shell();
  return shell.empty() || shell.ends_with("/nologin") || shell.ends_with("/false") ? "/bin/sh" : shell;
}

// The plain and quoted assignments of /etc/environment, which pam_env gives to a real login.
std::vector<std::string> machine_entries() {
  std::vector<std::string> entries;
  const std::string text = read_file("/etc/environment", limits::kMiB).value_or("");
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (line.starts_with("export ")) line = trim(line.substr(line.find(' ')));
    const std::size_t equals = line.find('=');
    if (line.starts_with('#') || equals == std::string_view::npos) continue;
    std::string_view value = line.substr(equals + 1);
    if (value.size() >= 2 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0]) {
      value = value.substr(1, value.size() - 2);
    }
    entries.push_back(fmt::format("{}={}", line.substr(0, equals), value));
  }
  return entries;
}

[[noreturn]] void run_login_shell(const pb::User& user, const std::string& mark, const Fd& output) {
  const std::string shell = login_shell(user);
  std::vector<std::string> entries = machine_entries();
  entries.insert(entries.begin(), "PATH=/usr/local/bin:/usr/bin:/bin");
  entries.insert(entries.end(), {"HOME=" + user.home(), "USER=" + user.name(), "LOGNAME=" + user.name(),
                                 "SHELL=" + shell, mark});
  Environment environment;
  for (const std::string& entry : entries) environment.add(entry);

  const std::string login_name = "-" + shell.substr(shell.rfind('/') + 1);
  const std::array<std::string_view, 3> arguments{login_name, "-c", kDumpCommand};
  const Fd nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  if (dup2(nothing.get(), STDIN_FILENO) >= 0 && dup2(output.get(), STDOUT_FILENO) >= 0 &&
      dup2(nothing.get(), STDERR_FILENO) >= 0 && (chdir(user.home().c_str()) == 0 || chdir("/") == 0)) {
    execve(shell.c_str(), exec_array(arguments).data(), environment.for_exec().data());
  }
  _exit(EXIT_FAILURE);
}

Result<std::string> read_dump(const Fd& pipe, std::chrono::milliseconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  std::string text;
  std::array<char, 16384> chunk;
  while (text.size() <= limits::kEnvironmentBytes) {
    pollfd watched{pipe.get(), POLLIN, 0};
    if (Clock::now() >= deadline || TEMP_FAILURE_RETRY(poll(&watched, 1, poll_timeout(deadline))) <= 0) {
      return fail("took longer than {:g} s", std::chrono::duration<double>(patience).count());
    }
    const ssize_t count = TEMP_FAILURE_RETRY(read(pipe.get(), chunk.data(), chunk.size()));
    if (count <= 0) return fail("could not be run, or exited early");
    text.append(chunk.data(), static_cast<std::size_t>(count));
    const std::size_t begin = text.find(kDumpBegin);
    if (const std::size_t end = text.find(kDumpEnd, begin); end != std::string::npos) {
      return text.substr(0, end + 1).substr(begin + kDumpBegin.size());
    }
  }
  return fail("printed more than {} bytes", limits::kEnvironmentBytes);
}

}  // namespace

Result<std::string> login_environment(const pb::User& user, const std::string& mark,
                                      std::chrono::milliseconds patience) {
  ALLOT_ASSIGN(Pipe dump, make_pipe());
  const pid_t shell = fork();
  if (shell < 0) return fail_errno("cannot fork the login shell");
  if (shell == 0) run_login_shell(user, mark, dump.writer);
  dump.writer.reset();

  auto block = read_dump(dump.reader, patience);
  kill(shell, SIGKILL);
  if (!block)
    return fail("cannot get the login environment: {} {}", login_shell(user), block.error().message);
  TEMP_FAILURE_RETRY(waitpid(shell, nullptr, 0));  // The script must not inherit a child.
  return block;
}

}  // namespace allot::step
