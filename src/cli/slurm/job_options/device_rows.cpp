#include "base/text.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

// A name may carry the `gres/` or `gres:` that it is shown with.
Result<> set_gres(JobOptions& options, std::string_view value) {
  std::vector<std::string_view> items = split_list(equals_any_case(value, "none") ? "" : value);
  for (std::string_view& item : items) {
    if (item.starts_with("gres/") || item.starts_with("gres:"))
      item.remove_prefix(item.find_first_of("/:") + 1);
  }
  return verbatim<&pb::Resources::mutable_gres>(options, join(items));
}

// A task can always open all of its step's devices, as allow-task-sharing asks. The last two flags concern
// shared devices, which cannot be had by the task.
Result<> set_gres_flags(JobOptions& options, std::string_view value) {
  ALLOT_TRY(expect_words(value, ",",
                         {"allow-task-sharing", "disable-binding", "enforce-binding",
                          "multiple-tasks-per-sharing", "one-task-per-sharing"}));
  const bool enforces = to_lower(value).find("enforce-binding") != std::string::npos;
  const bool disables = to_lower(value).find("disable-binding") != std::string::npos;
  if (enforces && disables) return fail("enforce-binding and disable-binding are mutually exclusive");
  if (enforces) resources(options).set_gres_binding(pb::Resources::ENFORCE_BINDING);
  if (disables) resources(options).set_gres_binding(pb::Resources::DISABLE_BINDING);
  return {};
}

constexpr Row kDeviceRows[] = {
    {{"gres", 0, "NAME[:TYPE][:N],...", "SBATCH_GRES", "generic resources on each node"}, set_gres},
    {{"gres-flags", 0, "FLAGS", "SBATCH_GRES_FLAGS", "enforce-binding: only CPUs that are near the GPUs"},
     set_gres_flags},
    {{"gpus", 'G', "N|TYPE:N", "SBATCH_GPUS", "GPUs in all"}, verbatim<&pb::Resources::mutable_gpus>},
    {{"gpus-per-node", 0, "N|TYPE:N", "SBATCH_GPUS_PER_NODE", "GPUs on each node"},
     verbatim<&pb::Resources::mutable_gpus_per_node>},
    {{"gpus-per-socket", 0, "N|TYPE:N", "", "GPUs for each of --sockets-per-node"},
     verbatim<&pb::Resources::mutable_gpus_per_socket>},
    {{"gpus-per-task", 0, "N|TYPE:N", "SBATCH_GPUS_PER_TASK", "GPUs for each task"},
     verbatim<&pb::Resources::mutable_gpus_per_task>},
    {{"cpus-per-gpu", 0, "N", "SBATCH_CPUS_PER_GPU", "CPUs for each GPU"},
     parsed<&pb::Resources::set_cpus_per_gpu, positive_count>},
    {{"mem-per-gpu", 0, "SIZE", "SBATCH_MEM_PER_GPU", "memory for each GPU"},
     parsed<&pb::Resources::set_memory_per_gpu_mib, mebibytes>},
    {{"licenses", 'L', "NAME[:N],...", "", "licences to hold while running; a|b takes either"},
     verbatim<&pb::Resources::mutable_licenses>},
    {{"bb", 0, "SPEC"}},
    {{"bbf", 0, "FILE"}},
    {{"resources", 0, "NAMES"}},
    {{"resv-ports", 0, "[N]"}},
};

}  // namespace

std::span<const Row> device_rows() { return kDeviceRows; }

}  // namespace allot::cli::job_options
