#include <gmock/gmock.h>

#include "base/limits.h"
#include "base/text.h"
#include "cli/slurm/job_options/components.h"
#include "cli/slurm/sbatch/components.h"
#include "cli/slurm/sbatch/directives.h"
#include "cli/slurm/sbatch/options.h"

namespace allot::cli::sbatch {
namespace {

using job_options::JobOptions;

// `directives` has a `;` between its lines.
Result<std::vector<JobOptions>> components_of(std::string_view directives,
                                              std::string_view command_line = "") {
  std::string script = "#!/bin/sh\n";
  for (const std::string_view line : split(directives, ';')) script += fmt::format("#SBATCH {}\n", line);
  ALLOT_ASSIGN(const Directives read, read_directives(script, "job.sh", option_table().specs()));
  std::vector<std::string> words;
  for (const std::string_view word : split(command_line, ' ')) words.emplace_back(word);
  ALLOT_ASSIGN(const auto parts,
               job_options::parse_components(option_table().specs(), words, job_options::Commands::last));
  std::vector<Choices> outside;
  for (const ParsedArguments& part : parts) {
    outside.emplace_back();
    for (const OptionUse& use : part.options)
      outside.back().push_back({use, job_options::Source::command_line});
  }
  ALLOT_ASSIGN(const auto merged, merge_components(read.components, outside));
  std::vector<JobOptions> components;
  for (const Choices& choices : merged) {
    ALLOT_ASSIGN(components.emplace_back(), apply_choices(option_table(), choices));
  }
  gather_into_first(components);
  return components;
}

// Name, minutes, tasks and CPUs a task.
std::string summary_of(std::string_view directives, std::string_view command_line = "") {
  const auto components = components_of(directives, command_line);
  if (!components) return components.error().message;
  std::vector<std::string> words;
  for (const JobOptions& options : *components) {
    const pb::JobRequest& request = options.request;
    words.push_back(fmt::format("{}/{}/{}/{}", request.name(), request.time_limit_minutes(),
                                request.resources().tasks(), request.resources().cpus_per_task()));
  }
  return join(words, " ");
}

TEST(SbatchComponents, SomeOptionsCarryOverUntilTheyAreReset) {
  EXPECT_EQ(summary_of("-J a -t7 -n4 -c2;hetjob;-t9;hetjob"), "a/7/4/2 a/9/0/0 a/9/0/0");
  EXPECT_EQ(summary_of("", "-J a -t7 -n4 : -c2 : -J b"), "a/7/4/0 a/7/0/2 b/7/0/0");
}

TEST(SbatchComponents, TheCommandLineMeetsTheScriptAsInSlurm) {
  constexpr std::string_view kScript = "-n1 -t7 -J a;hetjob;-n2 -t10";
  EXPECT_EQ(summary_of(kScript, "-t5 -c2"), "a/5/1/2 a/5/2/2");
  EXPECT_EQ(summary_of(kScript, "-t5 : -c2 : -n3"), "a/5/1/0 a/10/2/2 a/10/3/0");
}

TEST(SbatchComponents, MemoryThatWasOverriddenDoesNotCarryOver) {
  const auto components =
      components_of("--mem=100;hetjob;hetjob;--mem=300;hetjob;--mem-per-cpu=4", "--mem-per-cpu=2 :").value();
  EXPECT_EQ(components[1].request.resources().ByteSizeLong(), 0);
  EXPECT_EQ(components[2].request.resources().memory_per_node_mib(), 300);
  EXPECT_FALSE(components[3].request.resources().has_memory_per_node_mib());
}

TEST(SbatchComponents, TheFirstSpeaksForTheCommandAndTheScript) {
  const JobOptions first = components_of("", "-n1 : -m cyclic --parsable --export=NONE").value()[0];
  EXPECT_TRUE(first.parsable);
  EXPECT_EQ(first.variables.at("SLURM_DISTRIBUTION_HET_GROUP_1"), "cyclic");
  EXPECT_THAT(first.warnings, testing::ElementsAre(testing::HasSubstr("only in the first component")));
}

TEST(SbatchComponents, AreLimitedInNumber) {
  EXPECT_THAT(summary_of(join(std::vector<std::string>(limits::kComponents, "hetjob"), ";")),
              testing::HasSubstr("components, and the limit is"));
}

}  // namespace
}  // namespace allot::cli::sbatch
