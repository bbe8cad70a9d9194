#include "cli/slurm/job_options/components.h"

#include <algorithm>

namespace allot::cli::job_options {
namespace {

// clang-format off
constexpr std::string_view kInheritedOptions[] = {
    "account", "acctg-freq", "begin", "chdir", "clusters", "comment", "deadline", "delay-boot", "dependency",
    "distribution", "epilog", "error", "exclude", "export", "export-file", "get-user-env", "hold", "ignore-pbs",
    "immediate", "input", "job-name", "jobid", "kill-on-bad-exit", "label", "mem", "mpi", "nice", "no-kill",
    "no-requeue", "open-mode", "output", "parsable", "priority", "profile", "prolog", "propagate", "pty", "qos",
    "quiet", "quit-on-interrupt", "requeue", "reservation", "signal", "task-epilog", "task-prolog", "test-only",
    "time", "time-min", "unbuffered", "verbose", "wait", "wait-all-nodes", "wckey"};
// clang-format on

}  // namespace

Result<std::vector<ParsedArguments>> parse_components(std::span<const OptionSpec> specs, Arguments arguments,
                                                      Commands commands) {
  std::vector<ParsedArguments> components;
  for (;;) {
    ALLOT_ASSIGN(ParsedArguments parsed, parse_arguments(specs, arguments, Operands::end_options));
    const Arguments operands = arguments.last(parsed.operands.size());
    const auto before = static_cast<std::size_t>(std::ranges::find(operands, ":") - operands.begin());
    const bool more = before < operands.size() && (before == 0 || commands == Commands::each);
    if (more) parsed.operands.resize(before);
    components.push_back(std::move(parsed));
    if (!more) return components;
    arguments = operands.subspan(before + 1);
  }
}

std::vector<Choice> inherited_choices(std::span<const OptionSpec> specs, std::span<const Choice> previous,
                                      std::span<const Choice> own) {
  const auto name_of = [&](const Choice& choice) { return option_name(specs[choice.use.index]); };
  std::vector<Choice> inherited;
  for (const Choice& choice : previous) {
    const auto replaces = [&](const Choice& other) {
      return other.source >= choice.source && matter_of(name_of(other)) == matter_of(name_of(choice));
    };
    if (std::ranges::count(kInheritedOptions, name_of(choice)) > 0 && std::ranges::none_of(own, replaces))
      inherited.push_back(choice);
  }
  return inherited;
}

}  // namespace allot::cli::job_options
