#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/old_linux.h"

namespace allot {
namespace {

#if __GLIBC_PREREQ(2, 34)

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

// Returns an errno, or 0.
int start_process(const Spawn& spawn, char* const* words, char* const* variables, pid_t& pid) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  arrange_session(&attributes);
  int error = arrange_files(spawn, &files);
  if (error == 0) error = posix_spawn(&pid, words[0], &files, &attributes, words, variables);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

#else  // An older posix_spawn can neither close the other descriptors nor change folder.

bool pass_as(int source, int target) {
  return source == target ? fcntl(source, F_SETFD, 0) == 0 : dup2(source, target) >= 0;
}

bool open_as(const char* path, int flags, int target) {
  const int file = open(path, flags | O_CLOEXEC, 0600);
  return file >= 0 && pass_as(file, target);
}

// Runs in the parent's memory, so it makes only system calls. Returns if one fails.
void become_process(const Spawn& spawn, char* const* words, char* const* variables) {
  const bool passes = spawn.passed >= 0;
  const bool logs = !spawn.log.empty();
  const bool captures = spawn.output >= 0;
  if (captures && !pass_as(spawn.output, STDOUT_FILENO)) return;
  if (passes && !pass_as(spawn.passed, kPassedDescriptor)) return;
  close_from(kPassedDescriptor + (passes ? 1 : 0));
  if (!open_as("/dev/null", O_RDONLY, STDIN_FILENO)) return;
  if (!captures && !open_as(logs ? spawn.log.c_str() : "/dev/null",
                            O_WRONLY | (logs ? O_CREAT | O_APPEND | O_NOFOLLOW : 0), STDOUT_FILENO)) {
    return;
  }
  if ((logs || captures) && !pass_as(STDOUT_FILENO, STDERR_FILENO)) return;
  if ((!spawn.directory.empty() && chdir(spawn.directory.c_str()) != 0) || setsid() < 0) return;
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execve(words[0], words, variables);
}

// Not fork, which would copy the page tables of a controller's gigabytes.
int start_process(const Spawn& spawn, char* const* words, char* const* variables, pid_t& pid) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // None of our handlers may run in the child.
  volatile int error = 0;
  const pid_t child = vfork();
  if (child == 0) {
    become_process(spawn, words, variables);
    error = errno;
    _exit(EXIT_FAILURE);
  }
  if (child < 0) error = errno;
  if (child > 0 && error != 0) waitpid(child, nullptr, 0);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pid = child;
  return error;
}

#endif

}  // namespace

Result<pid_t> spawn_detached(const Spawn& spawn) {
  const std::vector<char*> words = exec_array(spawn.words);
  const std::vector<char*> variables =
      spawn.environment ? exec_array(*spawn.environment) : std::vector<char*>{};
  pid_t pid = 0;
  const int error = start_process(spawn, words.data(), spawn.environment ? variables.data() : environ, pid);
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
