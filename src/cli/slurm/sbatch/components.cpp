#include "cli/slurm/sbatch/components.h"

#include <algorithm>
#include <map>

#include "base/limits.h"
#include "cli/slurm/job_options/components.h"
#include "cli/slurm/sbatch/options.h"

namespace allot::cli::sbatch {
namespace {

using job_options::Choice;
using job_options::JobOptions;

constexpr bool JobOptions::* kCommandFlags[] = {&JobOptions::ignore_pbs, &JobOptions::parsable,
                                                &JobOptions::quiet,      &JobOptions::test_only,
                                                &JobOptions::verbose,    &JobOptions::wait};

// The choices that no stronger source overrides, made as weak as can be.
Choices weakened(const Choices& choices) {
  const auto matter = [](const Choice& choice) {
    return job_options::matter_of(job_options::option_name(option_table().specs()[choice.use.index]));
  };
  std::map<std::string_view, job_options::Source> strongest;
  for (const Choice& choice : choices) strongest[matter(choice)] = choice.source;
  Choices standing;
  for (const Choice& choice : choices) {
    if (choice.source == strongest[matter(choice)])
      standing.push_back({choice.use, job_options::Source::directive, choice.place});
  }
  return standing;
}

}  // namespace

Result<std::vector<Choices>> merge_components(std::span<const Choices> directives,
                                              std::span<const Choices> outside) {
  const std::size_t count = std::max(directives.size(), outside.size());
  if (count > limits::kComponents)
    return fail(Fault::too_large, "the job has {} components, and the limit is {}", count,
                limits::kComponents);
  std::vector<Choices> merged;
  Choices previous;
  for (std::size_t at = 0; at < count; ++at) {
    Choices own = at < directives.size() ? directives[at] : Choices();
    const Choices& stronger = outside[std::min(at, outside.size() - 1)];
    own.insert(own.end(), stronger.begin(), stronger.end());
    Choices& all = merged.emplace_back(job_options::inherited_choices(option_table().specs(), previous, own));
    all.insert(all.end(), own.begin(), own.end());
    previous = weakened(all);
  }
  return merged;
}

void gather_into_first(std::span<JobOptions> components) {
  if (components.size() == 1) return;
  JobOptions& first = components[0];
  const auto own_variables = first.variables;
  for (std::size_t at = 0; at < components.size(); ++at) {
    const JobOptions& other = components[at];
    for (const auto& [name, value] : at == 0 ? own_variables : other.variables)
      first.variables[fmt::format("{}_HET_GROUP_{}", name, at)] = value;
    if (at == 0) continue;
    for (const auto flag : kCommandFlags) first.*flag |= other.*flag;
    if (!other.clusters.empty()) first.clusters = other.clusters;
    for (const std::string& warning : other.warnings) {
      if (std::ranges::count(first.warnings, warning) == 0) first.warnings.push_back(warning);
    }
  }
  const JobOptions& last = components.back();
  if (last.exports != first.exports || last.export_file != first.export_file)
    first.warnings.emplace_back(
        "--export and --export-file count only in the first component, which runs the script");
}

}  // namespace allot::cli::sbatch
