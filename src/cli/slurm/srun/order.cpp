// Which job and components an srun is for, and the choices that hold for each.

#include "cli/slurm/srun/order.h"

#include <algorithm>
#include <cstdlib>

#include "base/task_set.h"
#include "base/text.h"
#include "cli/slurm/job_options/context.h"
#include "cli/slurm/job_options/dialect.h"
#include "cli/slurm/srun/options.h"
#include "model/selector.h"

namespace allot::cli::srun {
namespace {

using job_options::Choice;

constexpr std::uint32_t kMostParts = 128;

std::string variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

const OptionSpec& spec_of(const Choice& choice) { return option_table().specs()[choice.use.index]; }
std::string_view name_of(const Choice& choice) { return job_options::option_name(spec_of(choice)); }

std::optional<std::string> last_value(std::span<const Choice> choices, std::string_view name) {
  std::optional<std::string> value;
  for (const Choice& choice : choices) {
    if (name_of(choice) == name) value = choice.use.value;
  }
  return value;
}

Result<std::optional<pb::JobSelector>> choose_job(std::span<const Choice> typed) {
  const std::string enclosing = variable("SLURM_JOB_ID");
  const std::string chosen = last_value(typed, "jobid").value_or(enclosing);
  if (chosen.empty() || chosen != enclosing) job_options::forget_enclosing_job();
  if (chosen.empty()) return std::nullopt;
  auto job = model::parse_job_selector(chosen);
  if (!job || job->has_tasks()) {
    return Failed(
        Error{job_options::kPlainRefusal,
              fmt::format("Invalid numeric value \"{}\" for --jobid. It must be one job's own id", chosen)});
  }
  return std::move(*job);
}

// A step tells its tasks how it has bound them in the same variables that ask for a binding.
bool reports_binding(const Choice& choice) {
  if (name_of(choice) != "cpu-bind" && name_of(choice) != "mem-bind") return false;
  const std::string name(spec_of(choice).variable);
  const std::string type = variable(name + "_TYPE");
  return !type.empty() && !variable("SLURM_STEP_ID").empty() &&
         choice.use.value.starts_with(variable(name + "_VERBOSE") + ",") &&
         choice.use.value.ends_with(type + variable(name + "_LIST"));
}

// The plain variables about size describe a job's first component, and each other has its own.
std::vector<Choice> variables_for(std::uint32_t component, bool is_in_job) {
  std::vector<Choice> choices = job_options::variable_choices(option_table());
  std::erase_if(choices, reports_binding);
  if (!is_in_job) return choices;
  std::erase_if(choices, [&](const Choice& choice) {
    return name_of(choice) == "job-name" || (component != 0 && is_about_size(name_of(choice)));
  });
  const std::span<const OptionSpec> specs = option_table().specs();
  for (std::size_t index = 0; index < specs.size(); ++index) {
    const std::string_view name = job_options::option_name(specs[index]);
    std::string value = name == "gres" ? variable("SLURM_STEP_GRES") : "";
    if (component != 0 && is_about_size(name) && !specs[index].variable.empty())
      value = variable(fmt::format("{}_HET_GROUP_{}", split(specs[index].variable, '|').back(), component));
    if (!value.empty())
      choices.push_back({{index, std::move(value)}, job_options::Source::variable, "environment"});
  }
  // The job sets both, and a user who changes one changes SLURM_CPUS_PER_TASK or SLURM_GPUS_PER_TASK.
  std::ranges::stable_partition(choices,
                                [](const Choice& choice) { return name_of(choice) == "tres-per-task"; });
  return choices;
}

Result<std::vector<std::uint32_t>> components_of(std::span<const Choice> typed, std::uint32_t fallback,
                                                 bool is_in_job) {
  const auto list = last_value(typed, "het-group");
  if (!list) return std::vector{fallback};
  if (!is_in_job) return fail(Fault::other, "--het-group applies only inside a job");
  const auto groups = TaskSet::parse(*list);
  if (!groups || groups->empty() || groups->last() >= kMostParts)
    return fail("Invalid --het-group specification: '{}': expected components such as 1, 0,2 or 1-3", *list);
  return groups->to_vector();
}

Result<Part> read_part(std::span<const Choice> typed, std::uint32_t component, bool is_in_job) {
  Part part{.choices = variables_for(component, is_in_job), .component = component};
  for (const Choice& choice : typed) {
    part.choices.push_back(choice);
    part.typed.insert(name_of(choice));
  }
  ALLOT_ASSIGN(part.options, apply_choices(option_table(), part.choices));
  return part;
}

// A part without a command runs that of the next part that has one, or else of the last before it.
void share_commands(std::vector<Part>& parts) {
  const auto lend = [](const Part& lender, Part& part) {
    if (!part.command.empty()) return;
    part.command = lender.command;
    part.options.step.has_program_file |= lender.options.step.has_program_file;
  };
  for (std::size_t at = parts.size() - 1; at > 0; --at) lend(parts[at], parts[at - 1]);
  for (std::size_t at = 1; at < parts.size(); ++at) lend(parts[at - 1], parts[at]);
}

}  // namespace

bool is_about_size(std::string_view option) {
  constexpr std::string_view kFamilies[] = {"nodes", "ntasks",        "cpus-per-",        "mem-per-",
                                            "gpus",  "tres-per-task", "threads-per-core", "overcommit"};
  return option == "mem" ||
         std::ranges::any_of(kFamilies, [&](std::string_view family) { return option.starts_with(family); });
}

Result<Order> read_order(std::span<const ParsedArguments> components) {
  const std::vector<std::vector<Choice>> typed = job_options::typed_choices(option_table(), components);
  ALLOT_ASSIGN(const auto job, choose_job(typed.back()));
  Order order;
  if (job) order.job_id = job->id();
  for (std::uint32_t at = 0; at < typed.size(); ++at) {
    ALLOT_ASSIGN(const auto groups,
                 components_of(typed[at], at + (job ? job->component() : 0), job.has_value()));
    for (const std::uint32_t component : groups) {
      ALLOT_ASSIGN(Part part, read_part(typed[at], component, job.has_value()));
      part.command = components[at].operands;
      part.names_component =
          !job || job->has_component() || typed.size() > 1 || part.typed.contains("het-group");
      order.parts.push_back(std::move(part));
      if (order.parts.size() > kMostParts) return fail("a step has at most {} components", kMostParts);
    }
  }
  share_commands(order.parts);
  return order;
}

}  // namespace allot::cli::srun
