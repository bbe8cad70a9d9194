#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

// Processes as /proc shows them.
namespace allot::step {

struct Usage {
  std::uint64_t user_cpu_us = 0;
  std::uint64_t system_cpu_us = 0;
  std::uint64_t rss_kib = 0;
  std::uint64_t read_bytes = 0;  // This and the next are its traffic: all that passed, cached or not.
  std::uint64_t written_bytes = 0;
};

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  std::uint64_t started = 0;  // In clock ticks since boot.
  bool dead = false;          // Every thread has exited, and it waits to be reaped.
  bool is_stuck = false;      // It waits in the kernel, and cannot be interrupted.
  bool catches_tstp = false;
  Usage usage;  // Without traffic. The times include the children that it has reaped.

  // Unlike a pid, this is never used again.
  using Identity = std::pair<pid_t, std::uint64_t>;
  Identity identity() const { return {pid, started}; }
};

// Reads the text of /proc/PID/stat, in which a process chooses its own name.
std::optional<Process> parse_process_status(std::string_view text);

// Reads the text of /proc/PID/io.
Usage parse_traffic(std::string_view text);
Usage traffic_of(pid_t pid);

std::optional<Process> find_process(pid_t pid);
std::vector<Process> all_processes();

// This process's descendants, parents first. It costs by their number, not by the machine's. One that is
// born or orphaned meanwhile may be missed.
std::vector<Process> descendants();

bool has_real_uid(const Process& process, std::uint32_t uid);

// Whether it was started with this NAME=value. It can hang on a stuck process.
bool has_variable(const Process& process, std::string_view entry);

// Never reaches another process that has been given the same pid.
void send_signal(const Process& process, int signal);

std::uint64_t ticks_since_boot();

}  // namespace allot::step
