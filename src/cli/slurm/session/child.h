#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cli/slurm/session/roster.h"

// Programs that a command runs here, with its own streams and environment.
namespace allot::cli::session {

// Looks in PATH, then in the current directory. If it cannot be run, the child says why and exits with 1.
Result<pid_t> start_child(std::string_view command, const std::vector<std::string>& words);

// Puts NAME=value in the environment that children get.
void set_variable(const std::string& entry);

// Nothing while it lives.
std::optional<Outcome> reap_child(pid_t child);

// Where a program that this user may run is, by the same rule.
std::optional<std::string> find_program(const std::string& name, const std::string& directory);

}  // namespace allot::cli::session
