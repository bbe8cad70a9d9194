#include "step/process_table.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <set>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "step/system.h"

namespace allot::step {
namespace {

std::vector<std::string> entries_or_none(const std::string& path) {
  return list_folder(path).value_or(std::vector<std::string>{});
}

// Whatever the kernel lists as children, to be checked by the caller.
std::vector<Process> listed_children(pid_t parent) {
  constexpr std::size_t kListBytes = 32 * limits::kMiB;  // Room for every pid that Linux can give.
  std::vector<Process> children;
  for (const std::string& thread : entries_or_none(fmt::format("/proc/{}/task", parent))) {
    const std::string list =
        read_file(fmt::format("/proc/{}/task/{}/children", parent, thread), kListBytes).value_or("");
    for (const std::string_view word : split(list, ' ')) {
      const auto pid = parse_number<pid_t>(word);
      if (const auto child = pid ? find_process(*pid) : std::nullopt) children.push_back(*child);
    }
  }
  return children;
}

std::string read_about(const Process& process, std::string_view file) {
  return read_file(fmt::format("/proc/{}/{}", process.pid, file), 2 * limits::kEnvironmentBytes).value_or("");
}

bool still_exists(const Process& process) {
  const auto now = find_process(process.pid);
  return now && now->identity() == process.identity();
}

}  // namespace

std::optional<Process> parse_process_status(std::string_view text) {
  // Numbered as in proc(5).
  constexpr std::size_t kState = 3, kParent = 4, kGroup = 5, kSession = 6, kUserTime = 14, kSystemTime = 15,
                        kChildrenUserTime = 16, kChildrenSystemTime = 17, kThreads = 20, kStarted = 22,
                        kResidentPages = 24, kCaught = 34;
  const std::size_t name_end = text.rfind(") ");
  if (name_end == std::string_view::npos) return std::nullopt;
  const auto fields = split(text.substr(name_end + 2), ' ');
  if (fields.size() <= kCaught - kState) return std::nullopt;
  const auto number = [&](std::size_t field) {
    return parse_number<std::uint64_t>(fields[field - kState]).value_or(0);
  };
  const auto tick_us = static_cast<std::uint64_t>(std::micro::den / sysconf(_SC_CLK_TCK));
  const auto page_kib = static_cast<std::uint64_t>(getpagesize()) / 1024;
  return Process{.pid = parse_number<pid_t>(text.substr(0, text.find(' '))).value_or(0),
                 .parent = static_cast<pid_t>(number(kParent)),
                 .group = static_cast<pid_t>(number(kGroup)),
                 .session = static_cast<pid_t>(number(kSession)),
                 .started = number(kStarted),
                 .dead = fields[0] == "Z" && number(kThreads) <= 1,
                 .is_stuck = fields[0] == "D",
                 .catches_tstp = (number(kCaught) >> (SIGTSTP - 1) & 1) != 0,
                 .usage = {.user_cpu_us = (number(kUserTime) + number(kChildrenUserTime)) * tick_us,
                           .system_cpu_us = (number(kSystemTime) + number(kChildrenSystemTime)) * tick_us,
                           .rss_kib = number(kResidentPages) * page_kib}};
}

Usage parse_traffic(std::string_view text) {
  const auto value = [&](std::string_view label) -> std::uint64_t {
    const std::size_t at = text.find(label);
    if (at == std::string_view::npos) return 0;
    const std::string_view rest = text.substr(at + label.size());
    return parse_number<std::uint64_t>(rest.substr(0, rest.find('\n'))).value_or(0);
  };
  return {.read_bytes = value("rchar: "), .written_bytes = value("wchar: ")};
}

Usage traffic_of(pid_t pid) {
  return parse_traffic(read_file(fmt::format("/proc/{}/io", pid), limits::kMiB).value_or(""));
}

std::optional<Process> find_process(pid_t pid) {
  return parse_process_status(read_file(fmt::format("/proc/{}/stat", pid), limits::kMiB).value_or(""));
}

std::vector<Process> all_processes() {
  std::vector<Process> processes;
  for (const std::string& name : entries_or_none("/proc")) {
    const auto pid = parse_number<pid_t>(name);
    if (const auto process = pid ? find_process(*pid) : std::nullopt) processes.push_back(*process);
  }
  return processes;
}

std::vector<Process> descendants() {
  const auto self = find_process(getpid());
  if (!self) return {};
  const bool kernel_lists_children = access("/proc/thread-self/children", R_OK) == 0;
  const std::vector<Process> everyone = kernel_lists_children ? std::vector<Process>{} : all_processes();

  std::vector<Process> family{*self};
  std::set<pid_t> seen;
  for (std::size_t next = 0; next < family.size(); ++next) {
    const Process parent = family[next];
    const std::vector<Process> candidates = kernel_lists_children ? listed_children(parent.pid) : everyone;
    // Checked last: if the parent is there now, its pid was its own while the candidates were read.
    const bool parent_is_same = !candidates.empty() && still_exists(parent);
    for (const Process& child : candidates) {
      const bool ours = child.parent == self->pid || (child.parent == parent.pid && parent_is_same);
      if (ours && seen.insert(child.pid).second) family.push_back(child);
    }
  }
  family.erase(family.begin());
  return family;
}

bool has_real_uid(const Process& process, std::uint32_t uid) {
  return read_about(process, "status").find(fmt::format("\nUid:\t{}\t", uid)) != std::string::npos;
}

bool has_variable(const Process& process, std::string_view entry) {
  const std::string environment = read_about(process, "environ");
  return std::ranges::count(split(environment, '\0'), entry) > 0;
}

void send_signal(const Process& process, int signal) {
  // The descriptor stays with the process that had the pid when it was opened.
  const Fd handle(open(fmt::format("/proc/{}", process.pid).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!handle || !still_exists(process)) return;
  if (syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0) != 0 && errno == ENOSYS) {
    kill(process.pid, signal);
  }
}

std::uint64_t ticks_since_boot() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  const long per_second = sysconf(_SC_CLK_TCK);
  return static_cast<std::uint64_t>(now.tv_sec * per_second + now.tv_nsec * per_second / std::nano::den);
}

}  // namespace allot::step
