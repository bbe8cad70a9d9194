#include "step/containment.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <set>
#include <span>

#include "base/old_linux.h"
#include "step/private_folders.h"

namespace allot::step {
namespace {

std::uint64_t microseconds_of(const timeval& time) {
  return static_cast<std::uint64_t>(time.tv_sec * std::micro::den + time.tv_usec);
}

// Only root may read the traffic of a process that has exited. But the kernel adds it to its parent's as it
// is collected, so the difference in our own is the same figure.
Usage collect(pid_t pid) {
  static const Fd own_traffic(open("/proc/self/io", O_RDONLY | O_CLOEXEC));
  std::array<char, 512> buffer;
  const auto read_own = [&] {
    const ssize_t size = pread(own_traffic.get(), buffer.data(), buffer.size(), 0);
    return std::string_view(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  };
  const std::string_view text = read_own();
  Usage before = parse_traffic(text);
  before.read_bytes += text.size();

  rusage used{};
  wait4(pid, nullptr, __WALL, &used);
  const Usage after = parse_traffic(read_own());
  return {.user_cpu_us = microseconds_of(used.ru_utime),
          .system_cpu_us = microseconds_of(used.ru_stime),
          .rss_kib = static_cast<std::uint64_t>(used.ru_maxrss),
          .read_bytes = after.read_bytes - std::min(before.read_bytes, after.read_bytes),
          .written_bytes = after.written_bytes - std::min(before.written_bytes, after.written_bytes)};
}

// allot-step's own standard input and output are /dev/null.
std::vector<int> with_standard_streams(std::vector<int> sources) {
  if (sources.size() <= STDERR_FILENO) sources.resize(STDERR_FILENO + 1, -1);
  if (sources[STDERR_FILENO] < 0) sources[STDERR_FILENO] = STDOUT_FILENO;
  return sources;
}

Result<> arrange_descriptors(std::span<int> sources) {
  const int count = static_cast<int>(sources.size());
  for (int& source : sources) {  // Out of the way of those that are about to be replaced.
    if (source <= STDERR_FILENO || source >= count) continue;
    source = fcntl(source, F_DUPFD, count);
    if (source < 0) return fail_errno("cannot pass on a descriptor");
  }
  for (int target = count; target-- > 0;) {
    const int source = sources[static_cast<std::size_t>(target)];
    if (source >= 0 && dup2(source, target) < 0) return fail_errno("cannot pass on a descriptor");
  }
  close_from(count);
  return {};
}

}  // namespace

Result<> Containment::prepare() {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return fail_errno("cannot become a subreaper");
  return {};
}

Result<> Containment::enter(const Child& child) const {
  if (setsid() < 0) return fail_errno("cannot start a session");
  if (encloses(child)) ALLOT_TRY(enclosure_->admit(0));
  if (child.binding != nullptr) ALLOT_TRY(apply_binding(*child.binding));
  return enter_private_folders(order_);
}

Result<pid_t> Containment::start(const Child& child) {
  std::vector<int> descriptors = with_standard_streams(child.descriptors);
  // Not vfork: the child opens the user's paths, and this process must stay awake to kill it if one hangs.
  // Nor may a process with the user's uid share our memory. With one thread, fork()'s locks would only dirty
  // pages.
  const pid_t pid = encloses(child) ? enclosure_->fork_inside() : fork_lightly();
  if (pid < 0) return fail_errno("cannot fork");
  if (pid == 0) {
    const Result<> entered = enter(child);
    Result<> arranged = arrange_descriptors(descriptors);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    const Result<int> status = entered.and_then([&] { return arranged; }).and_then(child.body);
    if (status) _exit(*status);
    if (child.report != nullptr) child.report->set_error(status.error().message);
    tell_user(STDERR_FILENO, status.error().message);
    _exit(EXIT_FAILURE);
  }
  leaders_[pid] = {child.role, child.role >= Child::Role::helper};
  empty_ = false;
  return pid;
}

void Containment::stop_sparing(pid_t helper) {
  if (const auto leader = leaders_.find(helper); leader != leaders_.end()) leader->second.is_spared = false;
}

bool Containment::is_spared(pid_t leader, Reach reach) const {
  const auto found = leaders_.find(leader);
  return found != leaders_.end() && found->second.is_spared &&
         (reach == Reach::tasks || found->second.role == Child::Role::clerk);
}

std::vector<Process> Containment::processes(Reach reach) const {
  std::vector<Process> found = descendants();
  if (enclosure_) {
    std::set<pid_t> known;
    for (const Process& process : found) known.insert(process.pid);
    std::vector<Process> others;
    for (const pid_t pid : enclosure_->members()) {
      if (const auto other = known.contains(pid) ? std::nullopt : find_process(pid)) others.push_back(*other);
    }
    // Asked again, in case a pid passed to a stranger before its process was looked up.
    const std::vector<pid_t> members = others.empty() ? std::vector<pid_t>{} : enclosure_->members();
    const std::set<pid_t> still(members.begin(), members.end());
    std::ranges::copy_if(others, std::back_inserter(found),
                         [&](const Process& other) { return still.contains(other.pid); });
  }
  std::erase_if(found, [&](const Process& process) {
    return is_spared(process.pid, reach) || is_spared(process.session, reach);
  });
  return found;
}

// Until a child is reaped, its pid and the group of that number can be nobody else's.
void Containment::signal_child(pid_t pid, int signal) const {
  if (leaders_.contains(pid)) kill(pid, signal);
}

std::vector<Process> Containment::signal_all(int signal, Reach reach) const {
  std::vector<Process> found = processes(reach);
  // A signal to a group reaches all of it at one instant, so no fork slips past.
  std::set<pid_t> groups;
  bool spares_any = false;
  for (const auto& [pid, leader] : leaders_) {
    spares_any |= leader.is_spared && leader.role == Child::Role::helper;
    if (!is_spared(pid, reach) && kill(-pid, signal) == 0) groups.insert(pid);
  }
  if (enclosure_ && signal == SIGKILL && !spares_any) enclosure_->kill_members();
  for (const Process& process : found) {
    if (!groups.contains(process.group)) send_signal(process, signal);
  }
  return found;
}

bool Containment::ask_to_pause() const {
  const std::vector<Process> found = processes();
  if (std::ranges::none_of(found, &Process::catches_tstp)) return false;
  for (const Process& process : found) send_signal(process, process.catches_tstp ? SIGTSTP : SIGSTOP);
  return true;
}

void Containment::freeze() const {
  constexpr int kMostRounds = 16;
  std::set<Process::Identity> known;
  for (int round = 0; round < kMostRounds; ++round) {  // Until no process turns out to have forked in time.
    const std::size_t before = known.size();
    for (const Process& process : signal_all(SIGSTOP, Reach::helpers_too)) known.insert(process.identity());
    if (known.size() == before) return;
  }
}

void Containment::thaw() const { signal_all(SIGCONT, Reach::helpers_too); }

std::vector<Reaped> Containment::reap() {
  std::vector<Reaped> all;
  while (true) {
    siginfo_t child{};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) {
      empty_ = errno == ECHILD && (!enclosure_ || enclosure_->members().empty());
    }
    if (child.si_pid == 0) break;
    Reaped& reaped = all.emplace_back(Reaped{.pid = child.si_pid, .session = child.si_pid});
    if (const auto leader = leaders_.extract(reaped.pid)) {
      reaped.is_helper = leader.mapped().role >= Child::Role::helper;
      // The last moment at which the group's number is surely the job's.
      if (leader.mapped().role == Child::Role::script) kill(-reaped.pid, SIGKILL);
    } else {
      reaped.session = getsid(reaped.pid);
    }
    (child.si_code == CLD_EXITED ? reaped.exit_code : reaped.signal) =
        static_cast<std::uint32_t>(child.si_status);
    reaped.dumped_core = child.si_code == CLD_DUMPED;
    reaped.usage = collect(reaped.pid);
  }
  return all;
}

}  // namespace allot::step
