#include "step/cgroup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "base/limits.h"
#include "base/text.h"
#include "step/system.h"

namespace allot::step::cgroups {
namespace {

constexpr mode_t kCgroupMode = 0755;
constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
constexpr std::size_t kCgroupFileBytes = 64 * limits::kMiB;  // Room for every pid that Linux can give.

// A process that is stuck in the kernel never freezes, but neither does it fork.
constexpr std::chrono::milliseconds kFreezePatience{200};

template <typename... Args>
Failed fail_with_errno(fmt::format_string<Args...> what, Args&&... args) {
  const int cause = errno;
  Failed failure = fail_errno(fmt::format(what, std::forward<Args>(args)...));
  errno = cause;
  return failure;
}

}  // namespace

Result<Cgroup> Cgroup::open(std::string path, Version version) {
  Fd folder(::open(path.c_str(), kFolderFlags));
  if (!folder) return fail_with_errno("cannot open the cgroup {}", path);
  return Cgroup(std::move(folder), std::move(path), version);
}

Result<Cgroup> Cgroup::make_child(const std::string& name) const {
  const bool is_new = mkdirat(fd(), name.c_str(), kCgroupMode) == 0;
  if (!is_new && errno != EEXIST) return fail_with_errno("cannot make the cgroup {}/{}", path_, name);
  Fd folder(openat(fd(), name.c_str(), kFolderFlags));
  if (!folder) return fail_with_errno("cannot open the cgroup {}/{}", path_, name);
  if (is_new) fchmod(folder.get(), kCgroupMode);  // Whatever the umask.
  return Cgroup(std::move(folder), fmt::format("{}/{}", path_, name), version_);
}

bool Cgroup::has(const char* file) const { return faccessat(fd(), file, F_OK, 0) == 0; }

Result<Fd> Cgroup::open_file(const char* file, int flags) const {
  Fd opened(openat(fd(), file, flags | O_NOFOLLOW | O_CLOEXEC));
  if (!opened) return fail_with_errno("cannot open {}/{}", path_, file);
  return opened;
}

Result<std::string> Cgroup::read(const char* file) const {
  ALLOT_ASSIGN(const Fd opened, open_file(file, O_RDONLY));
  const auto text = read_all(opened.get(), kCgroupFileBytes);
  if (!text) return fail_with_errno("cannot read {}/{}", path_, file);
  return std::string(trim(*text));
}

std::optional<std::uint64_t> Cgroup::read_number(const char* file) const {
  return parse_number<std::uint64_t>(read(file).value_or(""));
}

Result<> Cgroup::write(const char* file, std::string_view value) const {
  ALLOT_ASSIGN(const Fd opened, open_file(file, O_WRONLY));
  if (TEMP_FAILURE_RETRY(::write(opened.get(), value.data(), value.size())) < 0) {
    return fail_with_errno("cannot write '{}' to {}/{}", value, path_, file);
  }
  return {};
}

std::vector<pid_t> Cgroup::own_processes() const {
  std::vector<pid_t> pids;
  const std::string text = read("cgroup.procs").value_or("");
  for (const std::string_view line : split(text, '\n')) {
    // One in a pid namespace that we cannot see into is listed as 0.
    if (const pid_t pid = parse_number<pid_t>(line).value_or(0); pid > 0) pids.push_back(pid);
  }
  return pids;
}

std::vector<pid_t> Cgroup::processes() const {
  std::vector<pid_t> pids = own_processes();
  for (const Cgroup& child : children()) {
    const std::vector<pid_t> more = child.processes();
    pids.insert(pids.end(), more.begin(), more.end());
  }
  return pids;
}

std::vector<Cgroup> Cgroup::children() const {
  std::vector<Cgroup> found;
  struct stat status{};
  if (fstat(fd(), &status) != 0 || status.st_nlink <= 2) return found;  // Each child adds a link.
  for (const std::string& name : list_folder(path_).value_or(std::vector<std::string>{})) {
    Fd folder(openat(fd(), name.c_str(), kFolderFlags));
    if (folder) found.push_back(Cgroup(std::move(folder), fmt::format("{}/{}", path_, name), version_));
  }
  return found;
}

void Cgroup::set_frozen(bool frozen) const {
  std::ignore = version_ == Version::v2 ? write("cgroup.freeze", frozen ? "1" : "0")
                                        : write("freezer.state", frozen ? "FROZEN" : "THAWED");
  // On v1 a frozen process does not die, so none below may stay frozen by its own cgroup's choice.
  if (frozen || version_ == Version::v2) return;
  for (const Cgroup& child : children()) child.set_frozen(false);
}

bool Cgroup::is_frozen() const {
  if (version_ == Version::v1) return read("freezer.state").value_or("") != "FREEZING";
  return keyed_count(read("cgroup.events").value_or("frozen 1"), "frozen") == 1;
}

void Cgroup::kill() const {
  if (version_ == Version::v2 && write("cgroup.kill", "1")) return;  // Linux 5.14 and later.
  if (processes().empty()) return;
  // Frozen, they can neither fork nor exit and leave their pids to others.
  set_frozen(true);
  const Clock::time_point give_up = Clock::now() + kFreezePatience;
  while (!is_frozen() && Clock::now() < give_up) std::this_thread::sleep_for(std::chrono::microseconds{200});
  for (const pid_t pid : processes()) ::kill(pid, SIGKILL);
  set_frozen(false);
}

void Cgroup::remove() const {
  for (const Cgroup& child : children()) child.remove();
  rmdir(path_.c_str());
}

std::uint64_t keyed_count(std::string_view text, std::string_view key) {
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos || line.substr(0, space) != key) continue;
    return parse_number<std::uint64_t>(line.substr(space + 1)).value_or(0);
  }
  return 0;
}

}  // namespace allot::step::cgroups
