#include "cli/slurm/salloc/command.h"

#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "cli/slurm/session/child.h"
#include "cli/terminal.h"

namespace allot::cli::salloc {
namespace {

// The command stays in our process group, so that Ctrl-C and Ctrl-Z work as for any other. A shell takes the
// terminal for a group of its own, and if it is killed it neither gives that back nor restores the settings.
class TerminalKeeper {
 public:
  TerminalKeeper() {
    if (termios settings{}; tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &settings) == 0)
      settings_ = settings;
  }

  bool is_interactive() const { return settings_.has_value(); }

  void restore(pid_t command) const {
    const pid_t holder = tcgetpgrp(STDIN_FILENO);
    if (!settings_ || holder <= 0) return;
    // The user's own shell has it if we were put in the background meanwhile.
    const bool is_abandoned = holder == command || (kill(-holder, 0) != 0 && errno == ESRCH);
    if (holder != getpgrp() && !is_abandoned) return;
    std::signal(SIGTTOU, SIG_IGN);
    tcsetpgrp(STDIN_FILENO, getpgrp());
    tcsetattr(STDIN_FILENO, TCSANOW, &*settings_);
  }

 private:
  std::optional<termios> settings_;
};

void report_revocation(const session::Requester& requester, std::uint32_t job_id,
                       const pb::Watched& watched) {
  if (session::job_ending(watched) == pb::TIMEOUT) {
    return requester.inform(
        fmt::format("Job {} has exceeded its time limit and its allocation has been revoked.", job_id));
  }
  for (const pb::JobRecord& job : watched.components()) {
    if (job.has_failed_node()) report_error(requester.command, "Node failure on " + job.failed_node());
  }
  requester.inform(fmt::format("Job allocation {} has been revoked.", job_id));
}

// False once we must leave without the command.
bool pass_on_signals(session::SignalInbox& signals, pid_t child) {
  while (const auto number = signals.next()) {
    if (*number == SIGTERM || *number == SIGHUP) kill(child, *number);
    if (*number == SIGHUP) return false;
  }
  return true;
}

}  // namespace

Result<Ending> run_command(session::Requester& requester, session::Lease& lease, std::uint32_t job_id,
                           const std::vector<std::string>& words, std::optional<int> kill_signal) {
  const TerminalKeeper terminal;
  ALLOT_ASSIGN(const pid_t child, session::start_child(requester.command, words));
  std::signal(SIGTTOU, SIG_IGN);  // We speak even while the command has the terminal.
  if (kill_signal == 0) kill_signal = terminal.is_interactive() ? SIGHUP : SIGTERM;

  Ending ending{.outcome = {.signal = SIGHUP}};
  while (pass_on_signals(requester.signals, child)) {
    if (const auto outcome = session::reap_child(child)) {
      ending.outcome = *outcome;
      break;
    }
    Poller poller;
    requester.signals.prepare(poller);
    lease.prepare(poller);
    poller.wait();
    lease.advance();
    const auto news = lease.take_news();
    if (!news || !session::job_ending(*news)) continue;
    ending.was_revoked = true;
    report_revocation(requester, job_id, *news);
    if (kill_signal) kill(child, *kill_signal);
  }
  terminal.restore(child);
  return ending;
}

}  // namespace allot::cli::salloc
