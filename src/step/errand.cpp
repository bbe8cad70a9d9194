#include "step/errand.h"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/limits.h"
#include "base/old_linux.h"
#include "base/process.h"
#include "step/system.h"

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

// In the process between, whose exit hands the copy to init.
[[noreturn]] void fork_errand(int socket, const Errand::Work& work,
                              const std::function<Result<>()>& prepare) {
  const pid_t copy = fork();
  if (copy == 0) do_errand(socket, work, prepare);
  if (copy < 0) Errand::Link(socket).report(fail_errno("cannot fork"));
  _exit(EXIT_SUCCESS);
}

Result<SocketPair> make_errand_link() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  return SocketPair{Fd(ends[0]), Fd(ends[1])};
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
  ALLOT_ASSIGN(SocketPair link, make_errand_link());

  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // The copy must not run this process's handlers.

  const pid_t between = fork();
  if (between == 0) fork_errand(link.theirs.get(), work, prepare);
  const Result<> forked = between > 0 ? Result<>{} : fail_errno("cannot fork");
  if (forked) waitpid(between, nullptr, 0);

  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, is_subreaper);
  ALLOT_TRY(forked);
  return Errand(std::move(link.ours));
}

Result<Errand> Errand::start_aside(const Work& work) {
  ALLOT_ASSIGN(SocketPair link, make_errand_link());
  const long between = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, nullptr, nullptr, nullptr, nullptr);
  if (between < 0) return fail_errno("cannot fork");
  if (between == 0) fork_errand(link.theirs.get(), work, {});
  return Errand(std::move(link.ours));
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
