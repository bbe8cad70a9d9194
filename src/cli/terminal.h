#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"

// What every command needs in order to speak to its user.
namespace allot::cli {

// Buffered standard output. main() flushes it, and fails if that does.
void print(std::string_view text);

// Standard error, after all that was printed so far.
void print_to_stderr(std::string_view text);

// Writes each control character as `\x1b`, so that a user's text can neither forge a line nor drive a
// terminal.
std::string printable(std::string text);

// `sbatch: error: message` on standard error. Returns 1, the usual exit status.
int report_error(std::string_view command, std::string_view message);

// For main(): returns `status`, or reports an error if any of standard output could not be written.
int flush_output(int status);
void report_warning(std::string_view command, std::string_view message);

// The running command's name leads each line of what job_submit.lua has to tell its user.
void set_command_name(std::string_view name);
std::string_view running_command();
void report_note(std::string_view note, bool is_error);

// The next line of standard input, without its end; nothing once the input has ended.
std::optional<std::string> read_input_line();

// `slurm 26.05.0`. Returns 0.
int print_slurm_version();

// A name, or a number.
std::optional<Uid> find_user(std::string_view name);
std::optional<Gid> find_group(std::string_view name);

}  // namespace allot::cli
