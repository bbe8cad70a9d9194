#include "step/containment.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "step/process_table.h"

namespace allot::step {
namespace {

std::uint64_t microseconds_of(const timeval& time) {
  return static_cast<std::uint64_t>(time.tv_sec * std::micro::den + time.tv_usec);
}

void add_usage(pb::StepResult& total, const rusage& usage) {
  constexpr std::uint64_t kBlockBytes = 512;
  total.set_user_cpu_us(total.user_cpu_us() + microseconds_of(usage.ru_utime));
  total.set_system_cpu_us(total.system_cpu_us() + microseconds_of(usage.ru_stime));
  total.set_max_rss_kib(std::max(total.max_rss_kib(), static_cast<std::uint64_t>(usage.ru_maxrss)));
  total.set_read_bytes(total.read_bytes() + static_cast<std::uint64_t>(usage.ru_inblock) * kBlockBytes);
  total.set_written_bytes(total.written_bytes() + static_cast<std::uint64_t>(usage.ru_oublock) * kBlockBytes);
}

}  // namespace

Result<> Containment::prepare() {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return fail_errno("cannot become a subreaper");
  return {};
}

Result<pid_t> Containment::start(const std::function<int()>& body) {
  // Not vfork: the child opens the user's paths, and this process must stay awake to kill it if one hangs.
  const pid_t child = fork();
  if (child < 0) return fail_errno("cannot fork");
  if (child == 0) {
    closefrom(STDERR_FILENO + 1);
    sigset_t none;
    sigemptyset(&none);
    const bool isolated = dup2(STDOUT_FILENO, STDERR_FILENO) >= 0 && (script_ != 0 || setsid() >= 0) &&
                          sigprocmask(SIG_SETMASK, &none, nullptr) == 0;
    _exit(isolated ? body() : EXIT_FAILURE);
  }
  if (script_ == 0) script_ = child;
  empty_ = false;
  return child;
}

// Until the script is reaped, its pid and the group of that number can be nobody else's.
void Containment::signal_script(int signal) const {
  if (script_ != 0 && !script_exited_) kill(script_, signal);
}

void Containment::signal_all(int signal) const {
  const std::vector<Process> processes = descendants();
  // A signal to a group reaches all of it at one instant, so no fork slips past.
  const bool reached_group = script_ != 0 && !script_exited_ && kill(-script_, signal) == 0;
  for (const Process& process : processes) {
    if (!reached_group || process.group != script_) send_signal(process, signal);
  }
}

bool Containment::ask_to_pause() const {
  const std::vector<Process> processes = descendants();
  if (std::ranges::none_of(processes, &Process::catches_tstp)) return false;
  for (const Process& process : processes) send_signal(process, process.catches_tstp ? SIGTSTP : SIGSTOP);
  return true;
}

void Containment::freeze() const {
  constexpr int kMostRounds = 16;
  std::set<Process::Identity> known;
  for (int round = 0; round < kMostRounds; ++round) {  // Until no process turns out to have forked in time.
    const std::size_t before = known.size();
    for (const Process& process : descendants()) known.insert(process.identity());
    signal_all(SIGSTOP);
    if (known.size() == before) return;
  }
}

void Containment::reap(const std::function<void(pid_t)>& exited) {
  while (true) {
    siginfo_t child{};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) empty_ = errno == ECHILD;
    if (child.si_pid == 0) return;
    if (child.si_pid == script_ && !script_exited_) {
      kill(-script_, SIGKILL);  // The last moment at which the group's number is surely the job's.
      script_exited_ = true;
      const auto status = static_cast<std::uint32_t>(child.si_status);
      child.si_code == CLD_EXITED ? result_.set_exit_code(status) : result_.set_signal(status);
    }
    rusage usage{};
    wait4(child.si_pid, nullptr, __WALL, &usage);
    add_usage(result_, usage);
    exited(child.si_pid);
  }
}

}  // namespace allot::step
