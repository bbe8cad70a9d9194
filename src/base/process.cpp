#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace allot {
namespace {

// Each of these calls returns an errno, and can fail only for want of memory or for a bad descriptor.
int arrange_files(const Spawn& spawn, posix_spawn_file_actions_t* files) {
  const bool passes = spawn.passed >= 0;
  const bool logs = !spawn.log.empty();
  const bool captures = spawn.output >= 0;
  int error = captures ? posix_spawn_file_actions_adddup2(files, spawn.output, STDOUT_FILENO) : 0;
  if (error == 0 && passes) error = posix_spawn_file_actions_adddup2(files, spawn.passed, kPassedDescriptor);
  if (error == 0)
    error = posix_spawn_file_actions_addclosefrom_np(files, kPassedDescriptor + (passes ? 1 : 0));
  if (error == 0) error = posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (error == 0 && !captures) {
    error = posix_spawn_file_actions_addopen(files, STDOUT_FILENO, logs ? spawn.log.c_str() : "/dev/null",
                                             O_WRONLY | (logs ? O_CREAT | O_APPEND | O_NOFOLLOW : 0), 0600);
  }
  if (error == 0 && (logs || captures))
    error = posix_spawn_file_actions_adddup2(files, STDOUT_FILENO, STDERR_FILENO);
  if (error == 0 && !spawn.directory.empty())
    error = posix_spawn_file_actions_addchdir_np(files, spawn.directory.c_str());
  return error;
}

void arrange_session(posix_spawnattr_t* attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(attributes, &signals);
  posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

}  // namespace

Result<pid_t> spawn_detached(const Spawn& spawn) {
  const std::vector<char*> words = exec_array(spawn.words);
  const std::vector<char*> variables =
      spawn.environment ? exec_array(*spawn.environment) : std::vector<char*>{};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  arrange_session(&attributes);

  pid_t pid = 0;
  int error = arrange_files(spawn, &files);
  if (error == 0) {
    error = posix_spawn(&pid, words[0], &files, &attributes, words.data(),
                        spawn.environment ? variables.data() : environ);
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return pid;
  const std::string what = "cannot start " + spawn.words[0];
  errno = error;
  return fail_errno(what);
}

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace allot
