#include "controller/mailer.h"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/process.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostQueuedMail = 10'000;
constexpr int kMailTimeoutMs = 120'000;

Result<> deliver(const std::string& program, core::Mail mail) {
  mail.variables.emplace_back("PATH=/usr/local/bin:/usr/bin:/bin");
  ALLOT_ASSIGN(const pid_t pid, spawn_detached({.words = {program, "-s", mail.subject, mail.recipient},
                                                .environment = std::move(mail.variables)}));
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
