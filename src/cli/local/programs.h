#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "base/options.h"
#include "base/result.h"
#include "cli/local/folder.h"

// Finding and running the programs that are installed beside this one.
namespace allot::cli::local {

std::string program_path(std::string_view name);

// Replaces this process, so it returns only on failure.
Error become(std::string_view program, Arguments arguments);

// Starts a program in a new session, in `/`, with default signals and none of this process's descriptors.
// Its output is added to a file.
Result<pid_t> start_detached(std::string_view program, Arguments arguments, const std::string& log);

// The same, but waits for it to succeed.
Result<> run_to_end(std::string_view program, Arguments arguments, const std::string& log);

// "; the end of LOG:" and its last lines.
std::string quote_log(const std::string& log);

// If root's programs lie where other users cannot run them, keeps a copy of the commands in the folder.
Result<> share_commands(const Folder& folder);
std::string commands_folder(const Folder& folder);

// Text that a POSIX shell reads as exactly one word.
std::string shell_word(std::string_view text);

}  // namespace allot::cli::local
