#include "controller/mailer.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostQueuedMail = 10'000;
constexpr int kMailTimeoutMs = 120'000;

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> spawn_detached(std::vector<std::string> arguments, std::vector<std::string> environment) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t every_signal;
  sigfillset(&every_signal);
  posix_spawnattr_setsigdefault(&attributes, &every_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = posix_spawn(&pid, arguments[0].c_str(), &files, &attributes,
                                null_terminated(arguments).data(), null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) return fail_errno(arguments[0]);
  return pid;
}

Result<> deliver(const std::string& program, core::Mail mail) {
  mail.variables.emplace_back("PATH=/usr/local/bin:/usr/bin:/bin");
  ALLOT_ASSIGN(const pid_t pid,
               spawn_detached({program, "-s", mail.subject, mail.recipient}, std::move(mail.variables)));
  const Fd process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  pollfd exited{process.get(), POLLIN, 0};
  if (process && TEMP_FAILURE_RETRY(poll(&exited, 1, kMailTimeoutMs)) == 0) kill(-pid, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  if (WIFSIGNALED(status)) return fail("{} was ended by signal {}", program, WTERMSIG(status));
  if (status != 0) return fail("{} exited with status {}", program, WEXITSTATUS(status));
  return {};
}

}  // namespace

void Mailer::send(const std::string& program, core::Mail mail) {
  if (worker_.backlog() >= kMostQueuedMail) {
    return log::error("no mail to {}: {} messages already wait for MailProg", mail.recipient,
                      kMostQueuedMail);
  }
  worker_.push([program, mail = std::move(mail)] {
    if (const auto sent = deliver(program, mail); !sent)
      log::error("no mail to {}: {}", mail.recipient, sent.error().message);
  });
}

}  // namespace allot::controller
