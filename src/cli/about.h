#pragma once

#include <string_view>

#include "base/result.h"

// --help, --usage and --version for a Slurm command.
namespace allot::cli {

enum class Topic { none, help, usage, version };

// The `apply` of those three options, for settings with a member `Topic topic`.
template <Topic kTopic, typename Settings>
Result<> ask_about(Settings& settings, std::string_view /*value*/) {
  settings.topic = kTopic;
  return {};
}

struct About {
  std::string_view command;
  std::string_view operands;
  std::string_view summary;

  // Prints the answer, with `details` at the end of the help. Returns 0.
  int tell(Topic topic, std::string_view details) const;

  // Reports a command line that could not be parsed, as getopt_long does. Returns 1.
  int report_misuse(std::string_view message) const;
};

}  // namespace allot::cli
