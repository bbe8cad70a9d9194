#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/slurm/job_options/choices.h"
#include "cli/slurm/srun/multi_prog.h"
#include "client.pb.h"

// What srun is asked to do, by its command line and its environment.
namespace allot::cli::srun {

// One for each component of the job that the step spans.
struct Part {
  job_options::JobOptions options;
  std::vector<job_options::Choice> choices;
  std::set<std::string_view> typed;  // The names of the options on the command line.
  std::vector<std::string> command;
  std::uint32_t component = 0;
  bool names_component = true;  // Otherwise it is whichever has the id given.

  // These come from settle().
  std::vector<ProgramLine> programs;  // --multi-prog
  pb::TaskBinding binding;
};

struct Order {
  std::optional<std::uint32_t> job_id;  // Absent: it needs a job of its own.
  std::vector<Part> parts;

  const job_options::JobOptions& options() const { return parts.front().options; }
};

// Outside a job, it clears the environment of variables that are left over from one.
Result<Order> read_order(std::span<const ParsedArguments> components);

// Whether an option, or the variable that sets it, says how large a job or a step is.
bool is_about_size(std::string_view option);

// Drops the job's variables that the options make moot, checks the rest together, and reads the files named.
Result<> settle(Order& order, Arguments arguments);

// These two take a settled order.
Result<pb::Submit> job_request(const Order& order);
pb::CreateStep step_request(const Order& order, std::uint32_t job_id);

}  // namespace allot::cli::srun
