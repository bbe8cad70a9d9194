#include "filter/script_process.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>

#include "base/log.h"
#include "base/process.h"
#include "base/signals.h"
#include "filter/host.h"
#include "model/selector.h"

namespace allot::filter {
namespace {

using namespace std::chrono_literals;

Deadline from_now(std::chrono::milliseconds time) { return std::chrono::steady_clock::now() + time; }

int log_level() {
  int level = 0;
  while (!log::enabled(static_cast<log::Level>(level))) ++level;
  return level;
}

std::string describe_end(int status) {
  return WIFSIGNALED(status) ? "was killed by signal " + signal_name(WTERMSIG(status))
                             : fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace

ScriptProcess::ScriptProcess(model::SubmitFilterPolicy policy, std::vector<std::string> variables,
                             Answer answer)
    : policy_(std::move(policy)), variables_(std::move(variables)), answer_(std::move(answer)) {
  variables_.emplace_back("PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
}

pb::FilterRuling ScriptProcess::rule(const pb::FilterCall& call) {
  Result<pb::FilterRuling> ruling = converse(call);
  if (ruling) return std::move(*ruling);
  std::string cause = "job_submit.lua: " + ruling.error().message;
  if (ruling.error().fault == Fault::outcome_unknown) {
    const std::uint32_t line = interrupt();
    cause = fmt::format("job_submit.lua:{} it ran for more than {} s (JobSubmitTimeout)",
                        line == 0 ? "" : fmt::format("{}:", line), policy_.time_limit / 1s);
  } else if (ruling.error().fault == Fault::unreachable) {
    cause = "job_submit.lua: its process " + describe_end(stop());
  }
  if (ruling.error().fault != Fault::too_large) stop();
  log::error("{}", cause);
  pb::FilterRuling refusal;
  *refusal.mutable_refusal() = model::to_failure(fail_because(Fault::refused_by_filter, cause).value());
  return refusal;
}

Result<> ScriptProcess::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return fail_errno("cannot make a socket");
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  // By this name it is the program that runs now, even after an upgrade has replaced the file.
  ALLOT_ASSIGN(pid_,
               spawn_detached({.words = {"/proc/self/exe", std::string(kHostArgument), policy_.path,
                                         std::to_string(policy_.memory_bytes), std::to_string(log_level())},
                               .environment = variables_,
                               .directory = "/",
                               .passed = theirs.get()}));
  wire_.emplace(std::move(ours));
  return {};
}

Result<pb::FilterRuling> ScriptProcess::converse(const pb::FilterCall& call) {
  if (wire_ && has_ended()) stop();
  if (!wire_) ALLOT_TRY(start());
  const Deadline deadline = from_now(policy_.time_limit);
  ALLOT_TRY(wire_->send(call, deadline));
  while (true) {
    pb::FilterMessage message;
    ALLOT_TRY(wire_->receive(message, deadline));
    if (message.has_ruling()) return std::move(*message.mutable_ruling());
    if (!wire_->send(answer_(message.query(), deadline), deadline)) return fail(Fault::outcome_unknown);
  }
}

// Hangs up, at which the child says which line it is on. Returns that, or 0.
std::uint32_t ScriptProcess::interrupt() {
  shutdown(wire_->descriptor(), SHUT_WR);
  const Deadline deadline = from_now(1s);
  pb::FilterMessage message;
  while (wire_->receive(message, deadline) && !message.has_stopped_at_line()) {
  }
  return message.stopped_at_line();
}

bool ScriptProcess::has_ended() const {
  siginfo_t end{};
  return waitid(P_PID, static_cast<id_t>(pid_), &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid != 0;
}

// Returns its status. One that is stuck in the kernel is not waited for.
int ScriptProcess::stop() {
  int status = SIGKILL;
  if (!wire_) return status;
  kill(-pid_, SIGKILL);
  wire_.reset();
  for (const Deadline deadline = from_now(1s);
       waitpid(pid_, &status, WNOHANG) == 0 && from_now(0s) < deadline;)
    std::this_thread::sleep_for(1ms);
  return status;
}

}  // namespace allot::filter
