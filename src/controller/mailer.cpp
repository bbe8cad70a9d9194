#include "controller/mailer.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/old_linux.h"
#include "base/process.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostQueuedMail = 10'000;
constexpr int kMailTimeoutMs = 120'000;

// Leaves it to be reaped.
bool ends_in_time(pid_t pid) {
  const Fd process(open_process(pid));
  const int pause_ms = process ? kMailTimeoutMs : 10;
  pollfd exited{process.get(), POLLIN, 0};
  for (int waited_ms = 0; waited_ms < kMailTimeoutMs; waited_ms += pause_ms) {
    TEMP_FAILURE_RETRY(poll(&exited, 1, pause_ms));
    siginfo_t ended{};
    if (waitid(P_PID, static_cast<id_t>(pid), &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0)
      return true;
  }
  return false;
}

Result<> deliver(const std::string& program, core::Mail mail) {
  mail.variables.emplace_back("PATH=/usr/local/bin:/usr/bin:/bin");
  ALLOT_ASSIGN(const pid_t pid, spawn_detached({.words = {program, "-s", mail.subject, mail.recipient},
                                                .environment = std::move(mail.variables)}));
  if (!ends_in_time(pid)) kill(-pid, SIGKILL);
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
