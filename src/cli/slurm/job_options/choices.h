#pragma once

#include <span>
#include <string>

#include "cli/slurm/job_options/job_options.h"

// Options come from three places, and each place overrides those before it, one option at a time.
namespace allot::cli::job_options {

// Slurm exits with 255 for an option that it cannot read, which fails here with Fault::other, and with 1 for
// any other refusal. This marks such a refusal that has no fault of its own.
inline constexpr Fault kPlainRefusal = Fault::disabled;

enum class Source { directive, variable, command_line };

struct Choice {
  OptionUse use;
  Source source;
  std::string place;  // For a directive: `job.sh, line 3`.
};

// Choices must come in the order of Source. Of options that exclude each other, such as --mem and
// --mem-per-cpu, the strongest source's stands, and two from that source are refused.
Result<JobOptions> apply_choices(const Table& table, std::span<const Choice> choices);

// Without its dashes or its other spellings.
std::string_view option_name(const OptionSpec& spec);

// Options that exclude each other decide one matter between them, and any other option decides its own.
std::string_view matter_of(std::string_view name);

}  // namespace allot::cli::job_options
