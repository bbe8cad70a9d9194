#include "cli/slurm/job_options/choices.h"

#include <array>

#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

struct Rivals {
  std::array<std::string_view, 3> names;
  std::string_view refusal;
};

constexpr Rivals kRivals[] = {
    {{"mem", "mem-per-cpu", "mem-per-gpu"},
     "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive."},
    {{"cpus-per-task", "cpus-per-gpu"}, "--cpus-per-gpu is mutually exclusive with --cpus-per-task"},
    {{"exclusive", "oversubscribe"}, "--exclusive and --oversubscribe options are mutually exclusive"},
};

const Rivals* rivals_of(std::string_view name) {
  const Rivals* found = std::ranges::find_if(kRivals, [&](const Rivals& rivals) {
    return std::ranges::find(rivals.names, name) != rivals.names.end();
  });
  return found == std::end(kRivals) ? nullptr : found;
}

Failed refuse_choice(const OptionSpec& spec, const Choice& choice, Error error) {
  if (choice.source == Source::directive) error.message += fmt::format(" ({})", choice.place);
  if (choice.source == Source::variable && !spec.help.empty())
    error.message += fmt::format(" ({})", spec.variable);
  return Failed(std::move(error));
}

Error in_slurms_words(const OptionSpec& spec, std::string_view value, Error error) {
  const std::string_view name = option_name(spec);
  if (error.fault == kBadCount) {
    error.message = fmt::format("Invalid numeric value \"{}\" for --{}. It {}", value, name, error.message);
  } else if (error.fault != Fault::not_supported) {
    error.message = fmt::format("Invalid --{} specification: '{}': {}", name, value, error.message);
  } else if (!spec.help.empty()) {
    error.message = fmt::format("option '--{}={}' is not supported: {}", name, value, error.message);
  }
  return error;
}

}  // namespace

std::string_view option_name(const OptionSpec& spec) { return spec.name.substr(0, spec.name.find('|')); }

std::string_view matter_of(std::string_view name) {
  const Rivals* rivals = rivals_of(name);
  return rivals != nullptr ? rivals->names[0] : name;
}

Result<JobOptions> apply_choices(const Table& table, std::span<const Choice> choices) {
  const auto name_of = [&](const Choice& choice) { return option_name(table.specs()[choice.use.index]); };
  std::map<std::string_view, const Choice*> last_word;
  for (const Choice& choice : choices) last_word[matter_of(name_of(choice))] = &choice;

  JobOptions options;
  JobOptions overridden;  // A mistake is reported even if a stronger source hides it.
  for (const Choice& choice : choices) {
    const OptionSpec& spec = table.specs()[choice.use.index];
    const Choice& last = *last_word[matter_of(name_of(choice))];
    const bool stands = choice.source == last.source;
    if (auto applied = table.apply({&choice.use, 1}, stands ? options : overridden); !applied) {
      return refuse_choice(spec, choice, in_slurms_words(spec, choice.use.value, std::move(applied.error())));
    }
    if (stands && choice.use.index != last.use.index) {
      return refuse_choice(spec, choice, {kPlainRefusal, std::string(rivals_of(name_of(choice))->refusal)});
    }
  }
  return options;
}

}  // namespace allot::cli::job_options
