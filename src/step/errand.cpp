#include "step/errand.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/limits.h"
#include "base/old_linux.h"
#include "base/process.h"

namespace allot::step {
namespace {

// A verdict is one packet: one of these, and then the failure's words.
constexpr char kErrandDone = '+';
constexpr char kErrandFailed = '-';

[[noreturn]] void do_errand(int socket, const Errand::Work& work, const std::function<Result<>()>& prepare) {
  setsid();
  prctl(PR_SET_NAME, "allot-errand");
  umask(S_IWGRP | S_IWOTH);
  for (const int number : {SIGCHLD, SIGALRM}) std::signal(number, SIG_DFL);
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigprocmask(SIG_UNBLOCK, &alarm, nullptr);

  const Result<> prepared = prepare ? prepare() : Result<>{};
  if (dup2(socket, kPassedDescriptor) < 0) _exit(EXIT_FAILURE);
  close_from(kPassedDescriptor + 1);
  const Errand::Link link(kPassedDescriptor);
  link.report(prepared ? work(link) : prepared);
  _exit(EXIT_SUCCESS);
}

}  // namespace

bool Errand::Link::await_stop(int milliseconds) const {
  pollfd watched{socket_, POLLIN, 0};
  return TEMP_FAILURE_RETRY(poll(&watched, 1, milliseconds)) > 0;
}

void Errand::Link::report(const Result<>& verdict) const {
  const std::string packet = verdict ? std::string{kErrandDone} : kErrandFailed + verdict.error().message;
  send(socket_, packet.data(), packet.size(), MSG_NOSIGNAL);
}

Result<Errand> Errand::start(const Work& work, const std::function<Result<>()>& prepare) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  Errand errand{Fd(ends[0])};
  const Fd theirs(ends[1]);

  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // The copy must not run this process's handlers.

  const pid_t between = fork();
  if (between == 0) {
    const pid_t copy = fork();
    if (copy == 0) do_errand(theirs.get(), work, prepare);
    if (copy < 0) Link(theirs.get()).report(fail_errno("cannot fork"));
    _exit(EXIT_SUCCESS);
  }
  const Result<> forked = between > 0 ? Result<>{} : fail_errno("cannot fork");
  if (forked) waitpid(between, nullptr, 0);

  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, is_subreaper);
  ALLOT_TRY(forked);
  return errand;
}

std::optional<Result<>> Errand::verdict() const {
  std::array<char, limits::kTextBytes> packet;
  const ssize_t count = recv(socket_.get(), packet.data(), packet.size(), MSG_DONTWAIT);
  if (count < 0 && errno == EAGAIN) return std::nullopt;
  if (count <= 0) return fail("the process in charge of it was killed, or hung in the file system");
  if (packet[0] == kErrandDone) return Result<>{};
  return fail("{}", std::string_view(packet.data(), static_cast<std::size_t>(count)).substr(1));
}

void Errand::stop() const { shutdown(socket_.get(), SHUT_WR); }

}  // namespace allot::step
