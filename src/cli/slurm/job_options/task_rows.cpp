#include "base/text.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

template <auto kMember>
Result<> hold_count(JobOptions& options, std::string_view value) {
  ALLOT_ASSIGN(options.*kMember, positive_count(value));
  return {};
}

// cpu=4,gres/gpu:a100=2. Older releases wrote cpu:4 and gres:gpu:2.
Result<> set_tres_per_task(JobOptions& options, std::string_view value) {
  std::vector<std::string> gpus;
  for (const std::string_view item : split_list(value)) {
    const std::size_t mark = item.find_last_of("=:");
    if (mark == std::string_view::npos) return fail("expected cpu=N or gres/gpu[:TYPE]=N");
    const std::string_view name = item.substr(0, mark);
    ALLOT_ASSIGN(const std::uint32_t count, positive_count(item.substr(mark + 1)));
    if (equals_any_case(name, "cpu")) {
      resources(options).set_cpus_per_task(count);
    } else if (expect_words(name, "", {"gres/gpu", "gres:gpu"})) {
      gpus.push_back(std::to_string(count));
    } else if (expect_words(name, "", {"gres/gpu:", "gres:gpu:"})) {
      gpus.push_back(fmt::format("{}:{}", name.substr(name.rfind(':') + 1), count));
    } else {
      return unsupported_value("only cpu and gres/gpu are counted by the task");
    }
  }
  if (!gpus.empty()) resources(options).set_gpus_per_task(join(gpus));
  return {};
}

constexpr Row kTaskRows[] = {
    {{"ntasks", 'n', "N", "", "how many tasks to make room for"},
     parsed<&pb::Resources::set_tasks, positive_count>},
    {{"ntasks-per-node|tasks-per-node", 0, "N", "", "tasks on each node; with --ntasks, at most"},
     parsed<&pb::Resources::set_tasks_per_node, positive_count>},
    {{"ntasks-per-socket", 0, "N", "", "tasks on each socket, at most"},
     hold_count<&JobOptions::tasks_per_socket>},
    {{"ntasks-per-core", 0, "N", "", "tasks on each core, at most"},
     parsed<&pb::Resources::set_tasks_per_core, positive_count>},
    {{"ntasks-per-gpu", 0, "N", "", "tasks for each GPU"}, hold_count<&JobOptions::tasks_per_gpu>},
    {{"cpus-per-task", 'c', "N", "", "CPUs for each task"},
     parsed<&pb::Resources::set_cpus_per_task, positive_count>},
    {{"tres-per-task", 0, "LIST", "SBATCH_TRES_PER_TASK", "cpu=N and gres/gpu[:TYPE]=N for each task"},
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
