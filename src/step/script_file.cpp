// The file from which a step runs scripts.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "step/spool.h"

namespace allot::step {
namespace {

constexpr mode_t kScriptMode = S_IRUSR | S_IXUSR;

std::string script_entry(const std::string& step_name) { return step_name + "/slurm_script"; }

// The last job could change the file, though not put another in its place. Nor can its lease hold us up.
bool is_as_written(const Fd& steps, const std::string& entry, std::string_view script,
                   const pb::User& owner) {
  const Fd file(openat(steps.get(), entry.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  return file && fstat(file.get(), &status) == 0 && status.st_mode == (S_IFREG | kScriptMode) &&
         status.st_uid == owner.uid() && status.st_nlink == 1 &&
         std::cmp_equal(status.st_size, script.size()) && read_all(file.get(), script.size()) == script;
}

}  // namespace

Result<std::string> Spool::write_script(const std::string& step_name, std::string_view script,
                                        const pb::User& owner) const {
  const std::string entry = script_entry(step_name);
  if (!is_as_written(steps_, entry, script, owner)) {
    remove_script(step_name);
    const Fd file(openat(steps_.get(), entry.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC,
                         kScriptMode));
    const bool give_away = geteuid() == 0 && owner.uid() != 0;
    if (!file || !write_all(file.get(), script) ||
        (give_away && fchown(file.get(), owner.uid(), owner.gid()) != 0)) {
      return fail_at("steps/" + entry);
    }
  }
  return fmt::format("{}/steps/{}", path_, entry);
}

void Spool::remove_script(const std::string& step_name) const {
  unlinkat(steps_.get(), script_entry(step_name).c_str(), 0);
}

}  // namespace allot::step
