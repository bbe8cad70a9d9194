#pragma once

#include <sys/types.h>

// What glibc has only from 2.34, and kernel headers only from 5.7. The RPMs are built for glibc 2.28.
namespace allot {

// Closes every descriptor from `lowest` up. Safe between fork and exec.
void close_from(int lowest);

// The same without the kernel's help, as before Linux 5.9.
void close_listed_from(int lowest);

// fork() for a process of one thread, without the handlers and locks where glibc can leave them out.
pid_t fork_lightly();

// Likewise, with the child born in that cgroup. Fails before Linux 5.7, and in some containers.
pid_t fork_into_cgroup(int cgroup);

// A descriptor that becomes readable when the process ends, or -1 before Linux 5.3.
int open_process(pid_t pid);

}  // namespace allot
