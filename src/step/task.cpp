#include "step/task.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "base/process.h"
#include "base/text.h"
#include "step/user.h"

namespace allot::step {
namespace {

constexpr std::string_view kJobSizeNames[] = {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NNODES",
                                              "SLURM_JOB_NUM_NODES", "SLURM_TASKS_PER_NODE"};

std::string fill_in(std::string_view argument, std::uint32_t rank, std::ptrdiff_t offset) {
  std::string filled;
  for (std::size_t at = 0; at < argument.size(); ++at) {
    const std::string_view pair = argument.substr(at, 2);
    filled += pair == "%t"   ? std::to_string(rank)
              : pair == "%o" ? std::to_string(offset)
                             : std::string(1, pair[0]);
    if (pair == "%t" || pair == "%o" || pair == "%%") ++at;
  }
  return filled;
}

Result<std::vector<std::string>> arguments_of(const pb::TaskSpec& spec, std::uint32_t rank) {
  for (const pb::TaskSpec::Program& program : spec.programs()) {
    const auto& ranks = program.ranks();
    const auto own = std::ranges::find(ranks, rank);
    if (program.arguments().empty() || (own == ranks.end() && !ranks.empty())) continue;
    std::vector<std::string> arguments(program.arguments().begin(), program.arguments().end());
    if (ranks.empty()) return arguments;
    for (std::string& argument : arguments) argument = fill_in(argument, rank, own - ranks.begin());
    return arguments;
  }
  return fail("No executable program specified for this task (rank {})", rank);
}

bool is_program(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

// As srun's manual has it: PATH is searched for a bare name, and then the directory.
std::string find_program(const std::string& name, const Environment& environment) {
  if (name.starts_with('/')) return name;
  if (!name.starts_with('.') && name.find('/') == std::string::npos) {
    for (const std::string_view folder : split(environment.find("PATH").value_or(""), ':')) {
      std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
      if (is_program(path)) return path;
    }
    if (access(name.c_str(), F_OK) != 0) return name;
  }
  std::array<char, PATH_MAX> directory;
  return getcwd(directory.data(), directory.size()) == nullptr ? name
                                                               : fmt::format("{}/{}", directory.data(), name);
}

// As in Slurm, the task exits with errno.
int explain_missing_program(const std::string& path) {
  const int cause = errno;
  std::array<char, 256> start{};
  const Result<Fd> file = cause == ENOENT ? open_input(path) : Fd();
  const bool is_script = file && read(file->get(), start.data(), start.size() - 1) > 2 &&
                         std::string_view(start.data()).starts_with("#!");
  const std::string culprit =
      is_script ? fmt::format("bad interpreter({})", trim(split(start.data() + 2, '\n')[0])) : path;
  tell_user(STDERR_FILENO, fmt::format("execve(): {}: {}", culprit, std::strerror(cause)));
  return cause;
}

}  // namespace

void complete_launch(pb::StepOrder& order) {
  pb::Launch& launch = *order.mutable_launch();
  pb::TaskSpec& spec = *order.mutable_tasks()->mutable_spec();
  launch.set_environment(std::move(*spec.mutable_environment()));
  launch.set_login_environment(spec.login_environment());
  launch.set_work_dir(spec.work_dir());
  launch.set_umask(spec.umask());
  *launch.mutable_limits() = spec.limits();
  if (!spec.keeps_job_size()) return;
  Environment inherited;
  inherited.add_block(launch.environment());
  for (const std::string_view name : kJobSizeNames) {
    if (const auto value = inherited.find(name)) launch.add_variables(fmt::format("{}={}", name, *value));
  }
}

Result<std::vector<Task>> plan_tasks(const pb::StepOrder& order, std::string_view step_name,
                                     bool confines_devices) {
  const pb::Grant& grant = order.tasks().grant();
  const std::uint32_t slot = order.tasks().slot();
  const auto& ranks = order.launch().step_share().ranks();
  if (ranks.empty() || std::cmp_greater_equal(slot, grant.slots_size()) ||
      std::cmp_greater_equal(grant.slots(static_cast<int>(slot)).part(), grant.parts_size())) {
    return fail(Fault::invalid_grant, "it has no tasks for slot {}", slot);
  }
  const pb::TaskSpec& spec = order.tasks().spec();
  for (const std::string* path :
       {&spec.work_dir(), &spec.input().path(), &spec.output().path(), &spec.error().path()}) {
    if (path->size() > PATH_MAX) return fail(Fault::too_large, "a path is limited to {} bytes", PATH_MAX);
  }
  ALLOT_ASSIGN(std::vector<Place> places, plan_places(order, step_name, confines_devices));
  places.resize(static_cast<std::size_t>(ranks.size()));
  std::vector<Task> tasks;
  for (const std::uint32_t rank : ranks) {
    Place& place = places[tasks.size()];
    place.variables = {fmt::format("SLURM_PROCID={}", rank), fmt::format("SLURM_LOCALID={}", tasks.size())};
    tasks.push_back({.rank = rank, .place = std::move(place), .leads = plan_leads(order, rank)});
  }
  return tasks;
}

Result<int> run_task(const pb::StepOrder& order, const Task& task, SetupReport& report) {
  const pb::TaskSpec& spec = order.tasks().spec();
  ALLOT_TRY(become_user(order.launch().user()));
  umask(order.launch().umask());
  ALLOT_TRY(open_leads(task.leads));
  if (spec.has_transfer()) {
    ALLOT_TRY(receive_file(spec.transfer(), task_path(order, spec.transfer().path(), task.rank)));
    return EXIT_SUCCESS;
  }
  ALLOT_ASSIGN(std::vector<std::string> words, arguments_of(spec, task.rank));
  ALLOT_ASSIGN(const Environment environment, settle_in(order, task.place, report));
  words.front() = find_program(words.front(), environment);
  const std::vector<char*> arguments = exec_array(words);
  const std::vector<char*>& entries = environment.for_exec();
  ALLOT_TRY(apply_limits(order.launch()));
  execve(arguments.front(), arguments.data(), entries.data());
  return explain_missing_program(words.front());
}

}  // namespace allot::step
