#include "step/spool.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <climits>
#include <thread>

#include "base/frame.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/unix_address.h"
#include "pam/door.h"
#include "step/system.h"

namespace allot::step {
namespace {

constexpr mode_t kPrivateFile = 0600;
constexpr mode_t kPrivateFolder = 0700;
constexpr mode_t kPassableFolder = 0711;  // A job can reach its script, and list nothing.
constexpr std::size_t kIdentityBytes = 8;

std::string socket_entry(const std::string& step_name) { return step_name + "/socket"; }
std::string routes_entry(const std::string& step_name) { return step_name + "/routes"; }

Fd open_entry(const Fd& folder, const std::string& name, int flags) {
  return Fd(openat(folder.get(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, kPrivateFile));
}

Result<Fd> open_own_folder(int parent, const char* name, mode_t mode, const std::string& path) {
  if (mkdirat(parent, name, mode) != 0 && errno != EEXIST) return fail_errno(path);
  Fd folder(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!folder || fstat(folder.get(), &status) != 0) return fail_errno(path);
  if (status.st_uid != geteuid()) return fail("{} belongs to another user (uid {})", path, status.st_uid);
  if ((status.st_mode & S_IWOTH) != 0) return fail("{} can be written by every user", path);
  if ((status.st_mode & ALLPERMS) != mode && fchmod(folder.get(), mode) != 0) return fail_errno(path);
  return folder;
}

// Asks ext4 to give new subfolders inodes of their own. Without a journal, it looks at each inode that was
// freed nearby in the last seconds before it makes a file, and claims come and go with every job.
void spread_subfolders(const Fd& folder) {
  int flags = 0;
  if (ioctl(folder.get(), FS_IOC_GETFLAGS, &flags) != 0 || (flags & FS_TOPDIR_FL) != 0) return;
  flags |= FS_TOPDIR_FL;
  ioctl(folder.get(), FS_IOC_SETFLAGS, &flags);
}

std::string short_socket_path(const Fd& steps, const std::string& entry) {
  return fmt::format("/proc/self/fd/{}/{}", steps.get(), entry);
}

// No descriptor, and errno, on failure. Nobody can connect before the socket is closed to others.
Fd listen_at(const Fd& steps, const std::string& entry) {
  Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const auto address = UnixAddress::of(short_socket_path(steps, entry));
  const bool listens = listener && address && bind(listener.get(), address->get(), address->size()) == 0 &&
                       fchmodat(steps.get(), entry.c_str(), kPrivateFile, 0) == 0 &&
                       listen(listener.get(), SOMAXCONN) == 0;
  return listens ? std::move(listener) : Fd();
}

class FenceLock {
 public:
  FenceLock(const Fd& fence, int kind)
      : fence_(fence.get()), held_(TEMP_FAILURE_RETRY(flock(fence_, kind)) == 0) {}
  FenceLock(const FenceLock&) = delete;
  FenceLock& operator=(const FenceLock&) = delete;
  ~FenceLock() { flock(fence_, LOCK_UN); }

  // The generation is the file's length, so that an agent can advance it on a full disk.
  std::optional<off_t> generation() const {
    struct stat status{};
    if (!held_ || fstat(fence_, &status) != 0) return std::nullopt;
    return status.st_size;
  }

 private:
  int fence_;
  bool held_;
};

// A record lock, which no child inherits. An agent that was just killed gets a moment to let go.
Result<> exclude_other_agents(const Fd& file, const std::string& spool) {
  constexpr int kTries = 100;
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  for (int tries = 0; tries < kTries; ++tries) {
    if (fcntl(file.get(), F_SETLK, &lock) == 0) return {};
    if (errno != EAGAIN && errno != EACCES) return fail_errno("cannot lock " + spool);
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  fcntl(file.get(), F_GETLK, &lock);
  return fail("{} is in use by another agent (pid {})", spool, lock.l_pid);
}

// By the links' text, since following one could hang on a user's file system.
bool has_open(pid_t process, std::string_view path) {
  const std::string folder = fmt::format("/proc/{}/fd/", process);
  std::array<char, PATH_MAX> target;
  for (const std::string& descriptor : list_folder(folder).value_or(std::vector<std::string>())) {
    const ssize_t length = readlink((folder + descriptor).c_str(), target.data(), target.size());
    if (length > 0 && std::string_view(target.data(), static_cast<std::size_t>(length)) == path) return true;
  }
  return false;
}

}  // namespace

std::string claim_name(const pb::StepRef& ref) {
  return fmt::format("{}.{}.{}.{}", ref.job_key(), ref.attempt(), ref.component(),
                     ref.has_step() ? std::to_string(ref.step()) : "batch");
}

std::optional<pb::StepRef> parse_claim_name(std::string_view name) {
  const auto parts = split(name, '.');
  if (parts.size() != 4) return std::nullopt;
  pb::StepRef ref;
  ref.set_job_key(parse_number<std::uint64_t>(parts[0]).value_or(0));
  ref.set_attempt(parse_number<std::uint32_t>(parts[1]).value_or(0));
  ref.set_component(parse_number<std::uint32_t>(parts[2]).value_or(0));
  if (const auto step = parse_number<std::uint32_t>(parts[3])) ref.set_step(*step);
  if (claim_name(ref) != name) return std::nullopt;
  return ref;
}

pb::Claim decode_claim(std::string_view bytes) {
  FrameDecoder decoder;
  decoder.feed(bytes);
  pb::Claim claim;
  while (const auto frame = decoder.next().value_or(std::nullopt)) {
    pb::Claim part;
    if (!parse_message(*frame, part)) break;
    claim.MergeFrom(part);
  }
  return claim;
}

Result<> append_to_claim(const Fd& claim, const pb::Claim& part) {
  std::string frame;
  append_frame(frame, part.SerializeAsString());
  return write_all(claim.get(), frame);
}

pb::StepResult node_fault(std::string_view cause) {
  pb::StepResult result;
  result.set_lost(true);
  result.set_launch_error(std::string(cause));
  return result;
}

Result<std::string> kernel_boot_id() {
  ALLOT_ASSIGN(const std::string line, read_file("/proc/sys/kernel/random/boot_id", limits::kTextBytes));
  return std::string(trim(line));
}

Failed Spool::fail_at(std::string_view entry) const { return fail_errno(fmt::format("{}/{}", path_, entry)); }

Result<Spool> Spool::open(const std::string& path) {
  ALLOT_TRY(make_folders(path, 0755));
  std::array<char, PATH_MAX> resolved;
  if (realpath(path.c_str(), resolved.data()) == nullptr) return fail_errno(path);
  Spool spool;
  spool.path_ = resolved.data();
  ALLOT_ASSIGN(spool.root_, open_own_folder(AT_FDCWD, resolved.data(), kPassableFolder, path));
  spread_subfolders(spool.root_);
  const int root = spool.root_.get();
  ALLOT_ASSIGN(spool.claims_, open_own_folder(root, "claims", kPrivateFolder, path + "/claims"));
  ALLOT_ASSIGN(spool.steps_, open_own_folder(root, "steps", kPassableFolder, path + "/steps"));
  spool.fence_ = open_entry(spool.root_, "fence", O_RDWR | O_CREAT);
  if (!spool.fence_) return spool.fail_at("fence");
  return spool;
}

Result<Generation> Spool::take_over() {
  if (struct statvfs mount{}; fstatvfs(root_.get(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    return fail("{} is mounted noexec, and job scripts are run from it", path_);
  }
  agent_lock_ = open_entry(root_, "lock", O_RDWR | O_CREAT);
  if (!agent_lock_) return fail_at("lock");
  ALLOT_TRY(exclude_other_agents(agent_lock_, path_));

  const FenceLock lock(fence_, LOCK_EX);
  const auto last = lock.generation();
  if (!last || ftruncate(fence_.get(), *last + 1) != 0) return fail_at("fence");
  return static_cast<Generation>(*last + 1);
}

Result<std::string> Spool::identity() const {
  const Fd file = open_entry(claims_, "identity", O_RDWR | O_CREAT);
  if (!file) return fail_at("claims/identity");
  ALLOT_ASSIGN(const std::string bytes, read_all(file.get(), limits::kTextBytes));
  pb::SpoolIdentity identity;
  if (parse_message(bytes, identity)) {
    if (identity.version() > kStepVersion) {
      return fail("{} has format {}, and this program reads up to {}", path_, identity.version(),
                  kStepVersion);
    }
    if (identity.has_id()) return identity.id();
  }
  identity.Clear();
  identity.set_version(kStepVersion);
  ALLOT_ASSIGN(*identity.mutable_id(), random_hex(kIdentityBytes));
  if (ftruncate(file.get(), 0) != 0 || lseek(file.get(), 0, SEEK_SET) != 0 ||
      !write_all(file.get(), identity.SerializeAsString())) {
    return fail_at("claims/identity");
  }
  return identity.id();
}

Result<Fd> Spool::claim(const pb::StepRef& ref, const pb::Claim& header, Generation generation) const {
  const FenceLock lock(fence_, LOCK_SH);
  const auto latest = lock.generation();
  if (!latest) return fail_at("fence");
  if (static_cast<Generation>(*latest) != generation) return fail("another agent has taken over {}", path_);

  const std::string name = claim_name(ref);
  Fd file = open_entry(claims_, name, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return fail_at("claims/" + name);
  if (append_to_claim(file, header)) return file;
  Failed failure = fail_at("claims/" + name);
  unlinkat(claims_.get(), name.c_str(), 0);
  return failure;
}

Result<std::vector<pb::StepRef>> Spool::claims() const {
  ALLOT_ASSIGN(const auto names, list_folder(path_ + "/claims"));
  std::vector<pb::StepRef> refs;
  for (const std::string& name : names) {
    if (auto ref = parse_claim_name(name)) refs.push_back(std::move(*ref));
  }
  return refs;
}

Result<std::optional<pb::Claim>> Spool::read_claim(const pb::StepRef& ref) const {
  const std::string name = claim_name(ref);
  const Fd file = open_entry(claims_, name, O_RDONLY);
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) return fail_at("claims/" + name);
  ALLOT_ASSIGN(const std::string bytes, read_all(file.get(), limits::kMiB));
  pb::Claim claim = decode_claim(bytes);
  if (claim.version() > kStepVersion) {
    return fail("{}/claims/{} has format {}, and this program reads up to {}", path_, name, claim.version(),
                kStepVersion);
  }
  if (!claim.has_step_name()) {
    ALLOT_ASSIGN(*claim.mutable_step_name(), find_holder(name));
  }
  return claim;
}

Result<std::string> Spool::find_holder(const std::string& claim) const {
  ALLOT_ASSIGN(const auto names, steps());
  for (const std::string& name : names) {
    ALLOT_ASSIGN(const Fd link, connect_to_step(name));
    ucred step{};
    socklen_t size = sizeof step;
    if (link && getsockopt(link.get(), SOL_SOCKET, SO_PEERCRED, &step, &size) == 0 &&
        has_open(step.pid, fmt::format("{}/claims/{}", path_, claim))) {
      return name;
    }
  }
  return std::string();
}

Result<> Spool::remove_claim(const pb::StepRef& ref) const {
  const std::string name = claim_name(ref);
  if (unlinkat(claims_.get(), name.c_str(), 0) != 0 && errno != ENOENT) return fail_at("claims/" + name);
  return {};
}

Result<Fd> Spool::add_step(const std::string& name) const {
  Fd listener;
  if (mkdirat(steps_.get(), name.c_str(), kPrivateFolder) == 0)
    listener = listen_at(steps_, socket_entry(name));
  if (listener && fchmodat(steps_.get(), name.c_str(), kPassableFolder, 0) == 0) return listener;
  Failed failure = fail_at("steps/" + name);
  remove_step(name);
  return failure;
}

Result<Fd> Spool::connect_to(const std::string& entry) const {
  Fd link(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  ALLOT_ASSIGN(const auto address, UnixAddress::of(short_socket_path(steps_, entry)));
  if (link && connect(link.get(), address.get(), address.size()) == 0) {
    return link;
  }
  if (errno == ECONNREFUSED || errno == ENOENT) return Fd();
  return fail_at("steps/" + entry);
}

Result<Fd> Spool::connect_to_step(const std::string& name) const {
  return name.empty() ? Fd() : connect_to(socket_entry(name));
}

Result<Fd> Spool::listen_for_routes(const std::string& name) const {
  Fd listener = listen_at(steps_, routes_entry(name));
  if (listener) return listener;
  Failed failure = fail_at("steps/" + routes_entry(name));
  remove_routes(name);
  return failure;
}

Result<Fd> Spool::connect_to_routes(const std::string& name) const {
  return name.empty() ? Fd() : connect_to(routes_entry(name));
}

void Spool::remove_routes(const std::string& name) const {
  unlinkat(steps_.get(), routes_entry(name).c_str(), 0);
}

Result<Fd> Spool::open_doors_folder() const {
  const std::string name(pam::kDoorsFolder);
  return open_own_folder(root_.get(), name.c_str(), kPrivateFolder, path_ + "/" + name);
}

Fd Spool::open_gauge_locks() const { return open_entry(root_, "gauges", O_RDWR | O_CREAT); }

Result<std::vector<std::string>> Spool::steps() const { return list_folder(path_ + "/steps"); }

void Spool::remove_step(const std::string& name) const {
  if (name.empty()) return;
  remove_script(name);
  remove_routes(name);
  unlinkat(steps_.get(), socket_entry(name).c_str(), 0);
  unlinkat(steps_.get(), name.c_str(), AT_REMOVEDIR);
}

}  // namespace allot::step
