#include "step/hook.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/site_program.h"

namespace allot::step {
namespace {

Result<Fd> await_hooks_turn(const std::string& path, const Errand::Link& link) {
  constexpr int kPauseMs = 10;
  if (path.empty()) return Fd();
  Fd file(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) return fail_errno(path);
  while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return fail_errno("cannot lock " + path);
    if (link.await_stop(kPauseMs)) return fail("it was stopped before its turn");
  }
  return file;
}

// Finding or loading a program can hang on a network file system, where only a fatal signal ends the wait.
void die_well_after(std::optional<std::chrono::seconds> timeout) {
  constexpr unsigned kGraceSeconds = 10;
  if (timeout) alarm(static_cast<unsigned>(timeout->count()) + kGraceSeconds);
}

Result<> run_hook(const Hook& hook, const Errand::Link& link) {
  ALLOT_ASSIGN(const Fd turn, await_hooks_turn(hook.lock_file, link));
  for (const std::string& pattern : hook.patterns) {
    die_well_after(hook.timeout);
    ALLOT_ASSIGN(const auto paths, expand_programs(pattern));
    for (const std::string& path : paths) {
      if (link.await_stop(0)) return fail("it was stopped before {}", path);
      die_well_after(hook.timeout);
      ALLOT_TRY(run_site_program({path, hook.variables, hook.timeout, link.descriptor()}));
    }
  }
  return {};
}

}  // namespace

Result<Errand> start_hook(const Hook& hook) {
  return Errand::start([&](const Errand::Link& link) { return run_hook(hook, link); }, hook.prepare);
}

}  // namespace allot::step
