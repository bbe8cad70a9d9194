#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "cli/slurm/job_options/choices.h"
#include "client.pb.h"

// What srun and salloc have in common: they make a job that lasts as long as they do.
namespace allot::cli::job_options {

struct Variable {
  std::string_view option;
  std::string_view names;  // As in OptionSpec::variable.
};

// A command's `own` rows, then those of the shared themes that it neither replaces nor leaves out. The shared
// ones are set by `variables` in place of sbatch's.
std::vector<Row> dialect_rows(std::span<const Row> own, std::span<const Variable> variables,
                              std::initializer_list<std::string_view> left_out);

// The command line's choices for each component, with those that it inherits.
std::vector<std::vector<Choice>> typed_choices(const Table& table,
                                               std::span<const ParsedArguments> components);
std::vector<Choice> variable_choices(const Table& table);

// For --verbose.
void list_choices(std::string_view command, const Table& table, std::span<const Choice> choices);

// If the options ask for help of any kind, gives it and returns the exit status.
std::optional<int> answer_question(const About& about, const Table& table, const JobOptions& options);

inline constexpr int kUnreadableOption = 255;

// Returns the exit status.
int report_bad_option(std::string_view command, const Error& error);

// Adds a job's component, once complete() and describe_submitter() have seen it.
Result<> add_component(pb::Submit& submit, const JobOptions& options);

}  // namespace allot::cli::job_options
