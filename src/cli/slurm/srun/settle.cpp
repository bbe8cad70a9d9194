// What follows from srun's options and the job's variables together.

#include <algorithm>
#include <cstdlib>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/slurm/job_options/context.h"
#include "cli/slurm/job_options/setters.h"
#include "cli/slurm/srun/order.h"
#include "model/binding.h"

namespace allot::cli::srun {
namespace {

using job_options::resources;

// clang-format off
constexpr std::string_view kJobOnlyOptions[] = {
    "account", "begin", "clusters", "comment", "contiguous", "cores-per-socket", "deadline", "dependency", "extra",
    "gpus-per-socket", "hold", "licenses", "mail-type", "mail-user", "mincpus", "nice", "ntasks-per-socket",
    "oversubscribe", "partition", "prefer", "priority", "qos", "reservation", "segment", "signal",
    "sockets-per-node", "spread-job", "switches", "time-min", "tmp", "use-min-nodes", "wait4switch", "wckey"};
// clang-format on

bool typed_any(const Part& part, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return part.typed.contains(name); });
}

void clear_node_count(pb::Resources& wanted) {
  wanted.clear_min_nodes();
  wanted.clear_max_nodes();
  wanted.clear_node_counts();
}

void drop_moot_counts(Part& part) {
  pb::Resources& wanted = resources(part.options);
  const bool narrows = typed_any(part, {"nodes", "exclude", "relative", "constraint"});
  if (!part.typed.contains("nodes") && narrows) clear_node_count(wanted);
  if (!part.typed.contains("ntasks") &&
      (typed_any(part, {"ntasks-per-node", "ntasks-per-gpu"}) || (narrows && wanted.has_tasks_per_node()))) {
    wanted.clear_tasks();
  }
  if (!part.typed.contains("nodes") && wanted.has_tasks() && wanted.tasks() < wanted.min_nodes()) {
    wanted.set_min_nodes(wanted.tasks());
    wanted.set_max_nodes(wanted.tasks());
  }
  const bool disagrees = part.typed.contains("ntasks") &&
                         std::uint64_t{wanted.tasks_per_node()} * wanted.min_nodes() != wanted.tasks();
  if (!part.typed.contains("ntasks-per-node") && (disagrees || part.typed.contains("ntasks-per-gpu")))
    wanted.clear_tasks_per_node();
}

// Whatever the command line says of GPUs is all that is said of them.
void drop_moot_gpus(Part& part) {
  pb::Resources& wanted = resources(part.options);
  const bool counts = typed_any(part, {"gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket"}) ||
                      (part.typed.contains("gres") &&
                       (wanted.gres().empty() || wanted.gres().find("gpu") != std::string::npos));
  // SLURM_GPUS is the whole job's count, and a step has those on its own nodes anyway.
  if (!part.typed.contains("gpus") && (counts || !part.typed.contains("ntasks-per-gpu"))) wanted.clear_gpus();
  if (counts && !part.typed.contains("gpus-per-node")) wanted.clear_gpus_per_node();
  if (counts && !part.typed.contains("ntasks-per-gpu")) wanted.clear_tasks_per_gpu();
  if ((counts || part.typed.contains("ntasks-per-gpu")) &&
      !typed_any(part, {"gpus-per-task", "tres-per-task"}))
    wanted.clear_gpus_per_task();
}

// A hint and the options that count cores or threads exclude each other, and the command line wins.
void drop_moot_hint(Part& part) {
  job_options::JobOptions& options = part.options;
  if (options.hint.empty()) return;
  if (!part.typed.contains("hint") &&
      typed_any(part, {"threads-per-core", "ntasks-per-core", "extra-node-info"})) {
    options.hint.clear();
    return;
  }
  if (!typed_any(part, {"threads-per-core", "extra-node-info"})) resources(options).clear_threads_per_core();
  if (!part.typed.contains("ntasks-per-core")) resources(options).clear_tasks_per_core();
}

// Names in turn, where `n1*2` is `n1,n1`.
Result<std::vector<std::string>> expand_repeats(std::string_view list) {
  std::vector<std::string> names;
  for (std::size_t star = 0; (star = list.find('*')) != std::string_view::npos;) {
    ALLOT_ASSIGN(const std::vector<std::string> before, expand_hostlist(list.substr(0, star)));
    const std::size_t end = std::min(list.find_first_of(", \t", star), list.size());
    const auto times = parse_number<std::uint32_t>(list.substr(star + 1, end - star - 1));
    if (before.empty() || times.value_or(0) == 0 ||
        names.size() + before.size() + *times > limits::kHostListNames)
      return fail("expected NODE*COUNT, for at most {} tasks in all", limits::kHostListNames);
    names.insert(names.end(), before.begin(), before.end());
    names.insert(names.end(), *times - 1, before.back());
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  if (list.empty()) return names;
  ALLOT_ASSIGN(const std::vector<std::string> rest, expand_hostlist(list));
  names.insert(names.end(), rest.begin(), rest.end());
  return names;
}

Result<> settle_named_nodes(Part& part) {
  pb::Resources& wanted = resources(part.options);
  pb::StepRequest& step = part.options.step.request;
  const char* file = std::getenv("SLURM_HOSTFILE");
  if (file != nullptr && *file != '\0' && !wanted.has_required_nodes()) {
    auto hosts = job_options::hosts_in_file(file);
    if (!hosts) return fail("SLURM_HOSTFILE={}: {}", file, hosts.error().message);
    wanted.set_required_nodes(std::move(*hosts));
    step.set_distribution(pb::StepRequest::ARBITRARY);
  }
  const bool is_arbitrary = step.distribution() == pb::StepRequest::ARBITRARY;
  if (!is_arbitrary && wanted.required_nodes().find('*') == std::string::npos) return {};
  ALLOT_ASSIGN(std::vector<std::string> names, expand_repeats(wanted.required_nodes()));
  if (names.empty()) {
    step.set_distribution(pb::StepRequest::BLOCK);
    return {};
  }
  if (is_arbitrary) {
    if (!part.typed.contains("ntasks")) wanted.set_tasks(static_cast<std::uint32_t>(names.size()));
    if (names.size() < wanted.tasks())
      return fail("an arbitrary distribution needs a node for each of {} tasks, and {} are named",
                  wanted.tasks(), names.size());
    names.resize(wanted.tasks());
    const std::size_t nodes = std::set<std::string>(names.begin(), names.end()).size();
    if (part.typed.contains("nodes") && (nodes < wanted.min_nodes() || nodes > wanted.max_nodes()))
      return fail("--nodes does not match the {} nodes of the arbitrary distribution", nodes);
    clear_node_count(wanted);
    wanted.clear_tasks_per_node();
  }
  wanted.set_required_nodes(fold_hostlist(names));
  return {};
}

Result<> read_programs(Part& part, bool is_alone) {
  if (!part.options.step.has_program_file || part.command.empty()) return {};
  auto text = read_file(part.command[0], limits::kRequestBytes);
  if (!text) return fail("Unable to open configuration file {}", text.error().message);
  ALLOT_ASSIGN(part.programs, parse_program_file(*text, part.command[0]));
  if (!is_alone) return {};
  pb::Resources& wanted = resources(part.options);
  if (const auto needed = tasks_named(part.programs);
      needed && !wanted.has_tasks() && !wanted.has_tasks_per_node())
    wanted.set_tasks(*needed);
  if (wanted.has_tasks()) ALLOT_TRY(assign_programs(part.programs, wanted.tasks(), part.command[0]));
  return {};
}

// Before complete() turns a hint into counts.
void settle_binding(Part& part) {
  const job_options::StepOptions& step = part.options.step;
  const pb::Resources& wanted = resources(part.options);
  pb::TaskBinding& binding = part.binding;
  if (!step.cpu_binding.empty()) binding.set_cpus(step.cpu_binding);
  if (!step.memory_binding.empty()) binding.set_memory(step.memory_binding);
  if (!step.cpu_distribution.empty()) binding.set_distribution(step.cpu_distribution);
  if (wanted.has_threads_per_core()) binding.set_threads_per_core(wanted.threads_per_core());
  if (wanted.has_tasks_per_core()) binding.set_tasks_per_core(wanted.tasks_per_core());
  if (!part.options.hint.empty() && !wanted.has_threads_per_core() && !wanted.has_tasks_per_core())
    binding.set_hint(part.options.hint);

  std::string implied;
  if (const std::uint32_t gpus = job_options::count_items(wanted.gpus_per_task()); gpus > 0)
    implied = fmt::format("per_task:{}", gpus);
  if (wanted.has_tasks_per_gpu()) implied = fmt::format("single:{}", wanted.tasks_per_gpu());
  const auto typed = model::parse_gpu_binding(step.gpu_binding);
  std::vector<std::string> words;
  if (!step.gpu_binding.empty()) words.push_back(step.gpu_binding);
  if (!implied.empty() && typed->kind == model::GpuBinding::Kind::unstated) words.push_back(implied);
  if (!words.empty()) binding.set_gpus(join(words));
}

// For a step that sees the whole job.
void drop_amounts(Part& part) {
  pb::Resources& wanted = resources(part.options);
  pb::Resources layout;
  if (part.options.step.request.is_launcher()) {
    if (wanted.has_min_nodes()) layout.set_min_nodes(wanted.min_nodes());
    if (wanted.has_max_nodes()) layout.set_max_nodes(wanted.max_nodes());
    if (wanted.has_tasks()) layout.set_tasks(wanted.tasks());
    if (wanted.has_tasks_per_node()) layout.set_tasks_per_node(wanted.tasks_per_node());
    if (wanted.has_required_nodes()) layout.set_required_nodes(wanted.required_nodes());
    if (wanted.has_excluded_nodes()) layout.set_excluded_nodes(wanted.excluded_nodes());
  }
  wanted = std::move(layout);
  part.options.hint.clear();
  if (!part.typed.contains("gpu-bind") && !part.typed.contains("tres-bind"))
    part.options.step.gpu_binding.clear();
}

Result<> check_placing(const Part& part, bool is_in_job) {
  const job_options::StepOptions& step = part.options.step;
  if (step.relative && !is_in_job) return fail("--relative option invalid for job allocation request");
  if (step.relative && typed_any(part, {"nodelist", "nodefile", "exclude"}))
    return fail("-r,--relative not allowed with -w,--nodelist or -x,--exclude.");
  if (step.request.kind() == pb::StepRequest::INTERACTIVE && !is_in_job)
    return fail("--interactive applies only inside a job");
  if (step.copy_to && step.has_program_file) return fail("--bcast cannot be used with --multi-prog");
  return {};
}

// MPI launchers older than --external-launcher do not pass it. Their daemons would get one task's CPUs and
// memory, and so would all the ranks that they start.
bool starts_mpi_daemon(const Part& part) {
  constexpr std::string_view kDaemons[] = {"orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy"};
  if (part.command.empty()) return false;
  const std::string_view program = part.command[0];
  return std::ranges::count(kDaemons, program.substr(program.rfind('/') + 1)) > 0;
}

void fit_to_job(Part& part, std::uint32_t job_id) {
  if (starts_mpi_daemon(part)) part.options.step.request.set_is_launcher(true);
  std::vector<std::string> idle;
  for (const std::string_view name : kJobOnlyOptions) {
    if (part.typed.contains(name)) idle.push_back(fmt::format("--{}", name));
  }
  if (!idle.empty() && !part.options.test_only) {
    part.options.warnings.push_back(
        fmt::format("this is a step of job {}, so what only a new job heeds has no effect: {}", job_id,
                    join(idle, ", ")));
  }
  drop_moot_counts(part);
  drop_moot_gpus(part);
  const pb::StepRequest& step = part.options.step.request;
  if (step.is_launcher() || step.kind() == pb::StepRequest::INTERACTIVE) drop_amounts(part);
}

}  // namespace

Result<> settle(Order& order, Arguments arguments) {
  for (Part& part : order.parts) {
    job_options::JobOptions& options = part.options;
    ALLOT_TRY(check_placing(part, order.job_id.has_value()));
    if (order.job_id) fit_to_job(part, *order.job_id);
    drop_moot_hint(part);
    ALLOT_TRY(settle_named_nodes(part));
    ALLOT_TRY(read_programs(part, order.parts.size() == 1));
    settle_binding(part);
    // The job's ratio has already given it its tasks.
    if (order.job_id && !part.typed.contains("ntasks-per-gpu")) resources(options).clear_tasks_per_gpu();
    ALLOT_TRY(complete(options));

    const std::string program = part.command.empty() ? "srun" : part.command[0];
    if (options.request.name().empty()) options.request.set_name(program.substr(program.rfind('/') + 1));
    options.exports_yield = !part.typed.contains("export");
    options.request.set_holder(pb::JobRequest::CLIENT);
    pb::Invocation& process = job_options::invocation(options);
    process.set_login_environment(false);
    process.set_submit_line(arguments.empty() ? "srun" : "srun " + join(arguments, " "));
    ALLOT_TRY(describe_submitter(options));
    process.set_command(program);
  }
  return {};
}

}  // namespace allot::cli::srun
