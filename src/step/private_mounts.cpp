#include "step/private_mounts.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/file.h"
#include "step/system.h"

namespace allot::step {
namespace {

constexpr std::string_view kSharedMemory = "/dev/shm";

// A folder, held open so that it can be reached after something has been mounted above it.
struct HeldFolder {
  std::string path;
  Fd folder;
};

Result<HeldFolder> hold_folder(const std::string& path, std::string shown_at) {
  Fd folder(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return fail_errno(path);
  return HeldFolder{std::move(shown_at), std::move(folder)};
}

Result<> bind_folder(const HeldFolder& held) {
  const std::string source = fmt::format("/proc/self/fd/{}", held.folder.get());
  if (mount(source.c_str(), held.path.c_str(), nullptr, MS_BIND | MS_REC, nullptr) != 0) {
    return fail_errno("cannot mount on " + held.path);
  }
  return {};
}

// Each comes twice: where it really is, and where links may lead to it from.
Result<std::vector<HeldFolder>> hold_needed(const std::vector<std::string>& paths) {
  std::vector<HeldFolder> held;
  for (const std::string& path : paths) {
    std::array<char, PATH_MAX> real;
    if (realpath(path.c_str(), real.data()) == nullptr) return fail_errno(path);
    ALLOT_ASSIGN(held.emplace_back(), hold_folder(path, real.data()));
    ALLOT_ASSIGN(held.emplace_back(), hold_folder(path, path));
  }
  return held;
}

Result<> keep_in_view(const HeldFolder& held) {
  struct stat shown{};
  struct stat wanted{};
  if (stat(held.path.c_str(), &shown) != 0) {
    ALLOT_TRY(make_folders(held.path, ACCESSPERMS));
    return bind_folder(held);
  }
  if (fstat(held.folder.get(), &wanted) != 0) return fail_errno(held.path);
  if (shown.st_dev == wanted.st_dev && shown.st_ino == wanted.st_ino) return {};
  return fail("jobs need Allot's files in {}, which Dirs would hide; move them to a subfolder", held.path);
}

}  // namespace

Result<> mount_private_folders(const pb::PrivateFolders& policy, const Fd& store, const pb::User& user,
                               const std::vector<std::string>& needed) {
  // The store's path may lead elsewhere by now, and its descriptor stays with the old namespace's mounts. The
  // working directory is carried over to the new one's.
  if (fchdir(store.get()) != 0 || unshare(CLONE_NEWNS) != 0)
    return fail_errno("cannot make a mount namespace");
  const Fd here(open(".", O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!here || chdir("/") != 0) return fail_errno("cannot open the job's folder in BasePath");
  if (mount(nullptr, "/", nullptr, MS_REC | (policy.shares_mounts() ? MS_SLAVE : MS_PRIVATE), nullptr) != 0) {
    return fail_errno("cannot part the job's mounts from the node's");
  }
  std::vector<std::string> paths(policy.folders().begin(), policy.folders().end());
  if (paths.empty()) paths = {"/tmp", std::string(kSharedMemory)};
  const bool has_shared_memory = std::erase(paths, kSharedMemory) > 0;

  // All is opened before anything is mounted, since even the store may lie below a private folder.
  ALLOT_ASSIGN(const auto shown, hold_needed(needed));
  std::vector<HeldFolder> stored;
  for (const std::string& path : paths) {
    std::string name = path;
    std::ranges::replace(name, '/', '_');
    Fd made(mkdirat(here.get(), name.c_str(), S_IRWXU) == 0
                ? openat(here.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                : -1);
    if (!made) return fail_errno(fmt::format("cannot make {} in BasePath", name));
    stored.push_back({path, std::move(made)});
  }

  for (const HeldFolder& held : stored) ALLOT_TRY(bind_folder(held));
  if (has_shared_memory && mount("tmpfs", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777") != 0) {
    return fail_errno("cannot mount on /dev/shm");
  }
  for (const HeldFolder& held : shown) ALLOT_TRY(keep_in_view(held));
  for (const HeldFolder& held : stored) {
    if (fchownat(held.folder.get(), "", user.uid(), user.gid(), AT_EMPTY_PATH) != 0) {
      return fail_errno(fmt::format("cannot give {} to the user", held.path));
    }
  }
  return {};
}

}  // namespace allot::step
