// A node's jobs have their folders in BASE_PATH/allot.NODE/JOB.ATTEMPT. Whoever keeps or removes one holds a
// flock on it, so one without is stale. While the namespace may be joined, its keeper also holds a record
// lock on the file `keeper` there, by which the kernel tells others its pid.

#include "step/private_folders.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/site_program.h"
#include "step/private_mounts.h"
#include "step/remove_tree.h"
#include "step/system.h"

namespace allot::step {
namespace {

// A sweep has no launch.
const std::string& node_name_in(const pb::StepOrder& order) {
  return order.has_launch() ? order.launch().node() : order.surroundings().node().name();
}

// Null if this node's jobs get none.
const pb::PrivateFolders* private_folder_policy(const pb::StepOrder& order) {
  const pb::PrivateFolders* chosen = nullptr;
  for (const pb::PrivateFolders& entry : order.surroundings().policy().private_folders()) {
    const auto names = expand_hostlist(entry.nodes());
    const bool names_it = names && std::ranges::count(*names, node_name_in(order)) > 0;
    if (names_it || !entry.has_nodes()) chosen = &entry;
    if (names_it) break;
  }
  return chosen != nullptr && chosen->has_base_path() ? chosen : nullptr;
}

std::string base_path_for(const pb::PrivateFolders& policy, const std::string& node) {
  std::string path = policy.base_path();
  for (const auto& [code, text] : {std::pair{"%n", node}, std::pair{"%h", short_hostname()}}) {
    if (const std::size_t at = path.find(code); at != std::string::npos) path.replace(at, 2, text);
  }
  return path;
}

std::string job_folder_name(const pb::Launch& launch) {
  return fmt::format("{}.{}", launch.job_id(), launch.ref().attempt());
}

// The folder that holds all of a node's jobs' folders.
class FolderStore {
 public:
  FolderStore(const pb::PrivateFolders& policy, const std::string& node)
      : base_(base_path_for(policy, node)), path_(fmt::format("{}/allot.{}", base_, node)) {}

  std::string path(const std::string& name) const { return fmt::format("{}/{}", path_, name); }

  Result<> prepare(bool makes_base) {
    if (makes_base) ALLOT_TRY(make_folders(base_, ACCESSPERMS));
    if (access(base_.c_str(), F_OK) != 0) return fail_errno("BasePath " + base_);
    if (mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) return fail_errno(path_);
    ALLOT_ASSIGN(const bool exists, find());
    return exists ? Result<>() : fail("{} has vanished", path_);
  }

  // False if there is none. Whoever can write BasePath could put another in its place, so from here on it is
  // reached only by its descriptor.
  Result<bool> find() {
    folder_.reset(open(path_.c_str(), kFolderFlags));
    if (!folder_ && errno == ENOENT) return false;
    struct stat status{};
    if (!folder_ || fstat(folder_.get(), &status) != 0) return fail_errno(path_);
    if (status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
      return fail("{} is open to another user", path_);
    }
    return true;
  }

  Fd open_file(const std::string& entry) const {
    return Fd(openat(folder_.get(), entry.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  }

  // It is the caller's for as long as the descriptor is open.
  Result<Fd> make(const std::string& name) const {
    flock(folder_.get(), LOCK_EX);  // So that it is not taken for stale before it is locked.
    Fd made = mkdirat(folder_.get(), name.c_str(), S_IRWXU) == 0 ? lock(name) : Fd();
    Result<Fd> outcome = made ? Result<Fd>(std::move(made)) : fail_errno(path(name));
    flock(folder_.get(), LOCK_UN);
    return outcome;
  }

  Result<> remove(const std::string& name) const {
    const Result<> removed = remove_tree(folder_.get(), name);
    if (!removed) return fail("{}: {}", path(name), removed.error().message);
    return {};
  }

  // What will not go is no reason to fail another job.
  void remove_stale() const {
    for (const std::string& name : list_folder(path_).value_or(std::vector<std::string>{})) {
      flock(folder_.get(), LOCK_EX);
      const Fd stale = lock(name);
      flock(folder_.get(), LOCK_UN);
      if (stale) std::ignore = remove(name);
    }
  }

 private:
  static constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

  Fd lock(const std::string& name) const {
    Fd folder(openat(folder_.get(), name.c_str(), kFolderFlags));
    if (folder && flock(folder.get(), LOCK_EX | LOCK_NB) != 0) folder.reset();
    return folder;
  }

  std::string base_;
  std::string path_;
  Fd folder_;
};

// Returns when the job is done with the namespace that this process is in.
Result<> offer_namespace(const Fd& job_folder, const Errand::Link& link) {
  const Fd file(
      openat(job_folder.get(), "keeper", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (!file || fcntl(file.get(), F_SETLK, &lock) != 0) return fail_errno("cannot lock a file in BasePath");
  link.report({});
  link.await_stop(-1);
  return {};
}

pid_t namespace_keeper(const Fd& file) {
  struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  return fcntl(file.get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

}  // namespace

bool has_private_folders(const pb::StepOrder& order) { return private_folder_policy(order) != nullptr; }

Result<Errand> keep_private_folders(const pb::StepOrder& order, const std::vector<std::string>& variables,
                                    const std::vector<std::string>& needed) {
  return Errand::start([&](const Errand::Link& link) -> Result<> {
    const pb::PrivateFolders& policy = *private_folder_policy(order);
    if (policy.has_init_script()) {
      const pb::HookPolicy& hooks = order.surroundings().policy().hooks();
      SiteProgram script{.path = policy.init_script(), .variables = variables, .stop = link.descriptor()};
      if (hooks.has_prolog_timeout_seconds()) script.timeout.emplace(hooks.prolog_timeout_seconds());
      ALLOT_TRY(run_site_program(script));
    }
    const Fd outside(open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC));
    if (!outside) return fail_errno("/proc/self/ns/mnt");
    FolderStore store(policy, order.launch().node());
    ALLOT_TRY(store.prepare(policy.make_base_path()));
    store.remove_stale();

    const std::string name = job_folder_name(order.launch());
    ALLOT_ASSIGN(const Fd folder, store.make(name));
    Result<> kept = mount_private_folders(policy, folder, order.launch().user(), needed);
    if (kept) kept = offer_namespace(folder, link);
    setns(outside.get(), CLONE_NEWNS);  // Here the job's mount points are plain folders.
    const Result<> removed = store.remove(name);
    return kept ? removed : kept;
  });
}

Result<Fd> open_private_folders(const pb::StepOrder& order) {
  const pb::PrivateFolders* const policy = private_folder_policy(order);
  if (policy == nullptr) return Fd();
  FolderStore store(*policy, order.launch().node());
  ALLOT_ASSIGN(const bool has_store, store.find());
  const std::string entry = job_folder_name(order.launch()) + "/keeper";
  const Fd file = has_store ? store.open_file(entry) : Fd();
  if (!file && (!has_store || errno == ENOENT)) return Fd();  // The job is older than the policy.
  if (!file) return fail_errno(store.path(entry));
  const pid_t keeper = namespace_keeper(file);
  Fd space(open(fmt::format("/proc/{}/ns/mnt", keeper).c_str(), O_RDONLY | O_CLOEXEC));
  // Asking again shows that the pid was still the keeper's.
  if (!space || namespace_keeper(file) != keeper) {
    return fail("the process that kept the job's private folders is gone");
  }
  return space;
}

Result<> enter_private_folders(const pb::StepOrder& order) {
  ALLOT_ASSIGN(const Fd space, open_private_folders(order));
  if (space && setns(space.get(), CLONE_NEWNS) != 0)
    return fail_errno("cannot enter the job's private folders");
  return {};
}

void remove_stale_private_folders(const pb::StepOrder& order) {
  const pb::PrivateFolders* const policy = private_folder_policy(order);
  if (policy == nullptr) return;
  std::ignore = Errand::start([&](const Errand::Link& /*link*/) -> Result<> {
    FolderStore store(*policy, node_name_in(order));
    ALLOT_TRY(store.prepare(false));
    store.remove_stale();
    return {};
  });
}

}  // namespace allot::step
