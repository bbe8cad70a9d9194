#include "cli/slurm/session/signal_inbox.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace allot::cli::session {
namespace {

constexpr int kEndingSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
constexpr int kOtherSignals[] = {SIGCHLD, SIGCONT, SIGURG, SIGWINCH};

bool is_ignored(int number) {
  struct sigaction action{};
  return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

Result<SignalInbox> SignalInbox::open(std::span<const int> ignored) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : kEndingSignals) sigaddset(&signals, number);
  for (const int number : kOtherSignals) sigaddset(&signals, number);
  sigset_t blocked = signals;
  sigaddset(&blocked, SIGPIPE);  // These two turn into errors of write() and read().
  sigaddset(&blocked, SIGTTIN);
  if (is_ignored(SIGHUP)) sigdelset(&signals, SIGHUP);  // nohup
  for (const int number : ignored) sigdelset(&signals, number);

  std::signal(SIGCHLD, SIG_DFL);
  if (sigprocmask(SIG_BLOCK, &blocked, nullptr) != 0) return fail_errno("sigprocmask");
  Fd descriptor(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!descriptor) return fail_errno("signalfd");
  return SignalInbox(std::move(descriptor));
}

std::optional<int> SignalInbox::next() {
  signalfd_siginfo info{};
  if (read(descriptor_.get(), &info, sizeof info) <= 0) return std::nullopt;
  return static_cast<int>(info.ssi_signo);
}

bool SignalInbox::is_dismissed() {
  while (const auto number = next()) is_dismissed_ |= std::ranges::count(kEndingSignals, *number) > 0;
  return is_dismissed_;
}

Result<pb::Reply> SignalInbox::call(Client& client, pb::Request request) {
  constexpr std::chrono::seconds kMoment{1};
  client.start(std::move(request));
  for (Deadline deadline = kNoDeadline; SteadyClock::now() < deadline;) {
    if (is_dismissed()) deadline = std::min(deadline, SteadyClock::now() + kMoment);
    Poller poller;
    prepare(poller);
    client.prepare(poller);
    poller.wake_by(deadline);
    poller.wait();
    if (auto outcome = client.advance()) return std::move(*outcome);
  }
  client.hang_up();
  return fail("Interrupted system call");
}

}  // namespace allot::cli::session
