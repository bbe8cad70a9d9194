// sbcast's end on a node. The file appears under its name only once it is whole.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "step/task.h"

namespace allot::step {
namespace {

timespec time_from(std::int64_t nanoseconds) {
  const std::chrono::nanoseconds whole{nanoseconds};
  const auto seconds = std::chrono::floor<std::chrono::seconds>(whole);
  return {seconds.count(), (whole - seconds).count()};
}

Result<> fill_file(Fd file, const pb::FileTransfer& transfer) {
  const std::span<char> buffer = read_buffer();
  for (std::uint64_t copied = 0; copied < transfer.bytes();) {
    const std::size_t wanted = std::min<std::uint64_t>(buffer.size(), transfer.bytes() - copied);
    const ssize_t count = read(STDIN_FILENO, buffer.data(), wanted);
    if (count <= 0) return fail("only {} of its {} bytes arrived", copied, transfer.bytes());
    ALLOT_TRY(write_all(file.get(), {buffer.data(), static_cast<std::size_t>(count)}));
    copied += static_cast<std::uint64_t>(count);
  }
  if (transfer.has_mode() && fchmod(file.get(), transfer.mode() & ALLPERMS) != 0) {
    return fail_errno("cannot set its mode");
  }
  const std::array times{time_from(transfer.accessed_ns()), time_from(transfer.modified_ns())};
  if (transfer.has_modified_ns() && futimens(file.get(), times.data()) != 0) {
    return fail_errno("cannot set its times");
  }
  if (close(file.release()) != 0) return fail_errno("cannot write");  // As NFS says that it is full.
  return {};
}

bool give_name(const std::string& draft, const std::string& path, bool replace) {
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), replace ? 0 : RENAME_NOREPLACE) == 0)
    return true;
  return errno == EINVAL && !replace && link(draft.c_str(), path.c_str()) == 0;  // NFS takes no flags.
}

}  // namespace

Result<> receive_file(const pb::FileTransfer& transfer, const std::string& path) {
  sigset_t all;  // It is stopped by the end of its input, and so can clear up.
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);

  const std::string subject = "cannot make " + path;
  if (struct stat existing{}; lstat(path.c_str(), &existing) == 0) {
    if (S_ISDIR(existing.st_mode)) return fail("{}: Is a directory", subject);
    if (!transfer.replace()) return fail("{}: File exists, and only --force replaces it", subject);
  }
  std::string draft = path.substr(0, path.rfind('/') + 1) + ".sbcast.XXXXXX";
  Fd file(mkstemp(draft.data()));
  if (!file) return fail_errno(subject);
  Result<> made = fill_file(std::move(file), transfer);
  if (!made) {
    made = fail("{}: {}", subject, made.error().message);
  } else if (!give_name(draft, path, transfer.replace())) {
    made = fail_errno(subject);
  }
  unlink(draft.c_str());
  return made;
}

}  // namespace allot::step
