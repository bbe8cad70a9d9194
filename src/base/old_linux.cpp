#include "base/old_linux.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>

#include "base/text.h"

namespace allot {
namespace {

// New system calls have the same number on every architecture that we build for.
constexpr long kPidfdOpenCall = 434;
constexpr long kClone3Call = 435;
constexpr long kCloseRangeCall = 436;

// The kernel's `struct clone_args`.
struct CloneArguments {
  std::uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls, set_tid,
      set_tid_size, cgroup;
};
constexpr std::uint64_t kCloneIntoCgroup = 0x200000000;

}  // namespace

void close_from(int lowest) {
  if (syscall(kCloseRangeCall, lowest, ~0U, 0) != 0) close_listed_from(lowest);
}

void close_listed_from(int lowest) {
  close(lowest);  // Makes room for the folder.
  const int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  alignas(dirent64) std::array<char, 4096> entries;
  long size = -1;
  while (folder >= 0 && (size = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0) {
    for (long offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + offset);
      offset += entry->d_reclen;
      const int descriptor = parse_number<int>(entry->d_name).value_or(-1);
      if (descriptor >= lowest && descriptor != folder) close(descriptor);
    }
  }
  if (folder >= 0) close(folder);
  if (size == 0) return;
  for (int descriptor = getdtablesize(); descriptor-- > lowest;) close(descriptor);
}

pid_t fork_lightly() {
#if __GLIBC_PREREQ(2, 34)
  return _Fork();
#else
  return fork();
#endif
}

pid_t fork_into_cgroup(int cgroup) {
  CloneArguments how{
      .flags = kCloneIntoCgroup, .exit_signal = SIGCHLD, .cgroup = static_cast<std::uint64_t>(cgroup)};
  return static_cast<pid_t>(syscall(kClone3Call, &how, sizeof how));
}

int open_process(pid_t pid) { return static_cast<int>(syscall(kPidfdOpenCall, pid, 0)); }

}  // namespace allot
