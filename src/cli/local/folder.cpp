#include "cli/local/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/limits.h"
#include "base/replace_file.h"

namespace allot::cli::local {
namespace {

constexpr mode_t kOpenFolder = 0755;
constexpr mode_t kPrivateFolder = 0700;

// Whoever owns the entry, or the link in its place, decides what this user would run, read and kill.
Result<> check_owner(const std::string& path, bool root_will_do) {
  struct stat entry{};
  struct stat target{};
  if (lstat(path.c_str(), &entry) != 0 || stat(path.c_str(), &target) != 0) return fail_errno(path);
  if (!S_ISDIR(target.st_mode)) return fail("{} is not a folder", path);
  const auto is_trusted = [](uid_t owner, bool or_root) {
    return owner == geteuid() || (or_root && owner == 0);
  };
  if (!is_trusted(entry.st_uid, true) || !is_trusted(target.st_uid, root_will_do)) {
    return fail("{} belongs to another user; choose a folder of your own with --dir", path);
  }
  return {};
}

Result<> check_not_shared(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return fail_errno(path);
  if ((status.st_mode & S_IWOTH) != 0 && (status.st_mode & S_ISVTX) == 0) {
    return fail("any user can replace what is in {}; run 'chmod o-w' on it", path);
  }
  return {};
}

Result<> make_own_folder(const std::string& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) != 0 && errno != EEXIST) return fail_errno(path);
  ALLOT_TRY(check_owner(path, false));
  return check_not_shared(path);
}

Result<std::string> resolve_owned(std::string path, bool root_will_do) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();  // Or lstat would follow a link.
  ALLOT_TRY(check_owner(path, root_will_do));
  std::error_code error;
  const auto resolved = std::filesystem::canonical(path, error);
  if (error) return fail("{}: {}", path, error.message());
  return resolved.string();
}

}  // namespace

std::string default_folder() { return fmt::format("/var/tmp/allot-{}", geteuid()); }

bool Folder::holds_cluster(const std::string& path) {
  return access(fmt::format("{}/run/{}", path, kConfigNote).c_str(), F_OK) == 0 || errno != ENOENT;
}

Result<Folder> Folder::prepare(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return fail("cannot make {}: {}", path, error.message());
  Folder folder;
  ALLOT_ASSIGN(folder.path_, resolve_owned(path, false));
  // An empty one, as from mktemp, has nothing to hide, and root's cluster serves every user.
  if (geteuid() == 0 && std::filesystem::is_empty(folder.path_, error))
    chmod(folder.path_.c_str(), kOpenFolder);
  ALLOT_TRY(check_not_shared(folder.path_));
  for (const char* name : {"/run", "/spool"}) ALLOT_TRY(make_own_folder(folder.path_ + name, kOpenFolder));
  for (const char* name : {"/log", "/state", "/tls"})
    ALLOT_TRY(make_own_folder(folder.path_ + name, kPrivateFolder));

  const std::string lock = folder.run("lock");
  folder.lock_.reset(open(lock.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!folder.lock_ || flock(folder.lock_.get(), LOCK_EX) != 0) return fail_errno(lock);
  return folder;
}

Result<Folder> Folder::inspect(const std::string& path) {
  if (!holds_cluster(path)) return fail("no cluster has been started in {}; run 'allot up' first", path);
  Folder folder;
  ALLOT_ASSIGN(folder.path_, resolve_owned(path, true));
  ALLOT_TRY(check_owner(folder.path_ + "/run", true));
  return folder;
}

Result<> Folder::remember(std::string_view note, std::string_view text) const {
  return replace_file(run(note), fmt::format("{}\n", text), 0644);
}

std::optional<std::string> Folder::recall(std::string_view note) const {
  auto text = read_file(run(note), limits::kMiB);
  if (!text || !text->ends_with('\n')) return std::nullopt;
  text->pop_back();
  return std::move(*text);
}

void Folder::forget(std::string_view note) const { unlink(run(note).c_str()); }

std::optional<std::string> first_closed_folder(const std::string& path) {
  std::filesystem::path walked;
  for (const auto& part : std::filesystem::path(path)) {
    walked /= part;
    struct stat status{};
    if (stat(walked.c_str(), &status) != 0 || (status.st_mode & S_IXOTH) == 0) return walked.string();
  }
  return std::nullopt;
}

}  // namespace allot::cli::local
