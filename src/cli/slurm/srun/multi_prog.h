#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/task_set.h"
#include "task.pb.h"

// The file that --multi-prog names. Each line has ranks, then a program and its arguments.
namespace allot::cli::srun {

struct ProgramLine {
  std::size_t number = 0;
  std::vector<TaskSet::Run> ranks;  // As written. None: `*`, all that no earlier line has.
  std::vector<std::string> words;   // In which each `%` that stands for itself is doubled.
};

// So that it comes through the filling in of a pattern unchanged.
std::string double_percents(std::string_view text);

// `file` names it in errors.
Result<std::vector<ProgramLine>> parse_program_file(std::string_view text, std::string_view file);

// How many tasks the lines are for, unless one has `*`.
std::optional<std::uint32_t> tasks_named(std::span<const ProgramLine> lines);

// Fails unless each of the ranks below `tasks`, and no other, has one program.
Result<std::vector<pb::TaskSpec::Program>> assign_programs(std::span<const ProgramLine> lines,
                                                           std::uint32_t tasks, std::string_view file);

}  // namespace allot::cli::srun
