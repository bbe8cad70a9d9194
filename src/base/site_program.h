#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

// Running a program that the site's configuration names, such as a prolog. These calls wait, on the file
// system too, so they belong on a thread or in a process of their own.
namespace allot {

// A plain path is itself. A glob pattern gives the files that match, perhaps none, in Slurm's order: z to a,
// Z to A, 9 to 0.
Result<std::vector<std::string>> expand_programs(const std::string& pattern);

struct SiteProgram {
  std::string path;
  std::vector<std::string>
      variables;  // NAME=value, of which the last with each name counts. Each is cut at 64 KiB.
  std::optional<std::chrono::seconds> timeout;
  int stop = -1;  // The program is killed if this descriptor becomes readable.
  std::vector<std::string> arguments{};
};

// Runs it from `/` in a session of its own, with no input, and with only a fixed PATH and those variables.
// A timeout or a stop kills its process group, but what it leaves running when it exits is let be. A failure
// is one line that ends with the last of its output. SIGCHLD must not be ignored.
Result<> run_site_program(const SiteProgram& program);

// The same, for all of its output and errors. It is killed, and fails, if they pass `most_bytes`.
Result<std::string> read_site_program(const SiteProgram& program, std::size_t most_bytes);

}  // namespace allot
