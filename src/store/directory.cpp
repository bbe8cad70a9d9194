#include "store/directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace allot::store {
namespace {

constexpr off_t kReserveBytes = off_t{1} << 20;

std::string reserve_path(const std::string& directory) { return directory + "/reserve"; }

// Only an empty folder is taken to be ours to restrict: a mistyped path must not lock people out of theirs.
Result<> adopt_if_empty(const Fd& folder, const std::string& directory) {
  std::error_code unknown;
  if (!std::filesystem::is_empty(directory, unknown)) return {};
  if (fchmod(folder.get(), S_IRWXU) != 0 && errno != EPERM) return fail_errno(directory);
  const Fd parent(openat(folder.get(), "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (parent && fsync(parent.get()) != 0) return fail_errno(directory);
  return {};
}

}  // namespace

Result<Fd> claim_directory(const std::string& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) return fail("cannot make {}: {}", directory, error.message());
  Fd folder(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return fail_errno(directory);
  if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return fail("{} is in use by another controller", directory);
    return fail_errno("cannot lock " + directory);
  }
  ALLOT_TRY(adopt_if_empty(folder, directory));
  return folder;
}

Result<> create_private_file(const std::string& path) {
  // Never open one that exists: closing it would drop the locks that this process's connections hold.
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file && errno != EEXIST) return fail_errno(path);
  return {};
}

bool has_room_for(const std::string& directory, std::int64_t bytes) {
  struct statvfs disk{};
  return statvfs(directory.c_str(), &disk) == 0 &&
         disk.f_bavail * disk.f_frsize >= static_cast<fsblkcnt_t>(bytes);
}

void keep_reserve(const std::string& directory) {
  if (!has_room_for(directory, 2 * kReserveBytes)) return;
  const std::string path = reserve_path(directory);
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file) posix_fallocate(file.get(), 0, kReserveBytes);
}

bool spend_reserve(const std::string& directory) {
  return !has_room_for(directory, kReserveBytes) && unlink(reserve_path(directory).c_str()) == 0;
}

}  // namespace allot::store
