#include "base/text.h"
#include "base/units.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

// cpu=4,gres/gpu:a100=2,license/ansys=1. Older releases wrote cpu:4 and gres:gpu:2.
Result<> set_tres_per_task(JobOptions& options, std::string_view value) {
  std::vector<std::string> gpus;
  std::vector<std::string> others;
  std::vector<std::string> licenses;
  for (const std::string_view item : split_list(value)) {
    const std::size_t mark = item.find_last_of("=:");
    if (mark == std::string_view::npos) return fail("expected cpu=N, gres/NAME[:TYPE]=N or license/NAME=N");
    const std::string_view tres = item.substr(0, mark);
    const std::string_view count = item.substr(mark + 1);
    if (equals_any_case(tres, "cpu")) {
      ALLOT_TRY((parsed<&pb::Resources::set_cpus_per_task, positive_count>(options, count)));
      continue;
    }
    const auto number = parse_count(count);
    if (!number) return fail("\"{}\" is not a count", count);
    const std::string_view kind = tres.substr(0, tres.find_first_of("/:"));
    const std::string name =
        fmt::format("{}:{}", tres.substr(std::min(kind.size() + 1, tres.size())), *number);
    if (name.starts_with(':') || !expect_words(kind, "", {"gres", "license"}))
      return fail("only cpu, gres/NAME and license/NAME are counted by the task");
    if (equals_any_case(kind, "license")) {
      licenses.push_back(name);
    } else {
      name.starts_with("gpu:") ? gpus.push_back(name.substr(name.find(':') + 1)) : others.push_back(name);
    }
  }
  if (!gpus.empty()) resources(options).set_gpus_per_task(join(gpus));
  if (!others.empty()) resources(options).set_gres_per_task(join(others));
  if (!licenses.empty()) resources(options).set_licenses_per_task(join(licenses));
  return {};
}

constexpr Row kTaskRows[] = {
    {{"ntasks", 'n', "N", "", "how many tasks to make room for"},
     parsed<&pb::Resources::set_tasks, positive_count>},
    {{"ntasks-per-node|tasks-per-node", 0, "N", "", "tasks on each node; with --ntasks, at most"},
     parsed<&pb::Resources::set_tasks_per_node, positive_count>},
    {{"ntasks-per-socket", 0, "N", "", "tasks on each socket, at most"},
     parsed<&pb::Resources::set_tasks_per_socket, positive_count>},
    {{"ntasks-per-core", 0, "N", "", "tasks on each core, at most"},
     parsed<&pb::Resources::set_tasks_per_core, positive_count>},
    {{"ntasks-per-gpu", 0, "N", "", "tasks for each GPU"},
     parsed<&pb::Resources::set_tasks_per_gpu, positive_count>},
    {{"cpus-per-task", 'c', "N", "", "CPUs for each task"},
     parsed<&pb::Resources::set_cpus_per_task, positive_count>},
    {{"tres-per-task", 0, "LIST", "SBATCH_TRES_PER_TASK",
      "cpu=N, gres/NAME[:TYPE]=N and license/NAME=N for each task"},
     set_tres_per_task},
    {{"overcommit", 'O', "", "SBATCH_OVERCOMMIT", "allocate for one task a node, however many run"},
     parsed<&pb::Resources::set_overcommit, yes_or_no>},
    {{"hint", 0, "KIND", "SLURM_HINT|SBATCH_HINT",
      "nomultithread, multithread, compute_bound or memory_bound"},
     set_text<&JobOptions::hint>},
    {{"mem", 0, "SIZE", "SBATCH_MEM_PER_NODE", "memory on each node, such as 500M or 8G; 0 is all"},
     parsed<&pb::Resources::set_memory_per_node_mib, mebibytes>},
    {{"mem-per-cpu", 0, "SIZE", "SBATCH_MEM_PER_CPU", "memory for each CPU"},
     parsed<&pb::Resources::set_memory_per_cpu_mib, mebibytes>},
    {{"mem-update", 0, "MARGIN@DELAY"}},
};

}  // namespace

std::span<const Row> task_rows() { return kTaskRows; }

}  // namespace allot::cli::job_options
