#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/slurm/job_options/context.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

// What sbatch, salloc and srun tell a job or a task about itself. A name that ends in * is a prefix.
// clang-format off
constexpr std::string_view kJobVariables[] = {
    "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK",
    "ASCEND_RT_VISIBLE_DEVICES", "MACA_VISIBLE_DEVICES", "MLU_VISIBLE_DEVICES", "MUSA_VISIBLE_DEVICES", "XPU_VISIBLE_DEVICES",
    "PMI_*", "PMIX_ID", "PMIX_NAMESPACE", "PMIX_RANK", "PMIX_SERVER_*", "SLURMD_*",
    "SLURM_ACCTG_FREQ", "SLURM_ARRAY_*", "SLURM_CLUSTER_NAME", "SLURM_CONTAINER*", "SLURM_CPUS_*",
    "SLURM_CPU_BIND*", "SLURM_CPU_FREQ_REQ", "SLURM_DISTRIBUTION", "SLURM_DIST_PLANESIZE", "SLURM_EXPORT_ENV",
    "SLURM_GET_USER_ENV", "SLURM_GPUS*", "SLURM_GPU_*", "SLURM_GTIDS", "SLURM_HET_*", "SLURM_HINT",
    "SLURM_JOBID", "SLURM_JOB_*", "SLURM_LAUNCH_NODE_IPADDR", "SLURM_LOCALID", "SLURM_MEM_*", "SLURM_NETWORK",
    "SLURM_NNODES", "SLURM_NODEID", "SLURM_NODELIST", "SLURM_NODE_ALIASES", "SLURM_NPROCS", "SLURM_NTASKS*",
    "SLURM_OOMKILLSTEP", "SLURM_OPEN_MODE", "SLURM_OVERCOMMIT", "SLURM_PRIO_PROCESS", "SLURM_PROCID",
    "SLURM_PROFILE", "SLURM_PTY_*", "SLURM_RESTART_COUNT", "SLURM_SHARDS_ON_NODE", "SLURM_SRUN_COMM_*",
    "SLURM_STEP*", "SLURM_SUBMIT_*", "SLURM_TASKS_PER_NODE", "SLURM_TASK_PID", "SLURM_THREADS_PER_CORE",
    "SLURM_TOPOLOGY_ADDR*", "SLURM_TRES_*", "SLURM_WORKING_CLUSTER"};
// clang-format on

bool describes_job(std::string_view name) {
  return std::ranges::any_of(kJobVariables, [&](std::string_view known) {
    return known.ends_with('*') ? name.starts_with(known.substr(0, known.size() - 1)) : name == known;
  });
}

std::string_view variable_name(std::string_view entry) { return entry.substr(0, entry.find('=')); }

// By name. The views point into the options, the export file and the inherited entries.
class Variables {
 public:
  void set(std::string_view name, std::string_view value) { values_[name] = value; }

  bool has(std::string_view name) const { return values_.contains(name); }

  void add(std::string_view entry) {
    const std::string_view name = variable_name(entry);
    if (!name.empty() && name.size() < entry.size()) set(name, entry.substr(name.size() + 1));
  }

  std::string to_block() const {
    std::string block;
    for (const auto& [name, value] : values_) block.append(name).append("=").append(value) += '\0';
    return block;
  }

 private:
  std::map<std::string_view, std::string_view> values_;
};

// A comma inside quotes does not separate, and as in Slurm the quotes stay in the value.
std::vector<std::string_view> split_exports(std::string_view list) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (list[at] == '"' || list[at] == '\'') {
      if (const std::size_t close = list.find(list[at], at + 1); close != std::string_view::npos) at = close;
    } else if (list[at] == ',') {
      items.push_back(list.substr(start, at - start));
      start = at + 1;
    }
  }
  items.push_back(list.substr(start));
  return items;
}

Result<std::string> read_export_file(const std::string& name) {
  if (name.empty()) return "";
  const int descriptor = parse_number<int>(name).value_or(0);
  auto content = descriptor > STDERR_FILENO ? read_all(descriptor, limits::kEnvironmentBytes)
                                            : read_file(name, limits::kEnvironmentBytes);
  if (content) return content;
  return fail("Could not open user environment file {} ({})", name, content.error().message);
}

}  // namespace

std::vector<std::string_view> own_environment() {
  std::vector<std::string_view> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

void forget_enclosing_job() {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (!is_set("SLURM_JOB_ID") && !is_set("SLURM_JOBID") && !is_set("SLURMD_NODENAME")) return;
  std::vector<std::string> names;
  for (const std::string_view entry : own_environment()) {
    if (describes_job(variable_name(entry))) names.emplace_back(variable_name(entry));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

Result<std::string> job_environment(JobOptions& options, std::span<const std::string_view> inherited) {
  const std::vector<std::string_view> items = split_exports(options.exports);
  const bool all = std::ranges::any_of(items, [](auto item) { return equals_any_case(item, "ALL"); });
  ALLOT_ASSIGN(const std::string file, read_export_file(options.export_file));

  Variables variables;
  for (const std::string_view entry : inherited) {
    const bool named = std::ranges::find(items, variable_name(entry)) != items.end();
    if ((all && options.export_file.empty()) || named || entry.starts_with("SLURM_")) variables.add(entry);
  }
  for (const std::string_view entry : split(file, '\0')) variables.add(entry);
  for (const std::string_view item : items) {
    if (!all || !options.exports_yield || !variables.has(variable_name(item))) variables.add(item);
  }
  for (const auto& [name, value] : options.variables) variables.set(name, value);

  if (!equals_any_case(options.exports, "ALL")) {
    variables.set("SLURM_EXPORT_ENV", options.exports);
    if (!equals_any_case(options.exports, "NIL") && !invocation(options).has_login_environment()) {
      invocation(options).set_login_environment(true);
    }
  }
  if (invocation(options).login_environment()) variables.set("SLURM_GET_USER_ENV", "1");

  std::string block = variables.to_block();
  if (block.size() <= limits::kEnvironmentBytes) return block;
  return fail(Fault::too_large, "the environment has {} bytes, and the limit is {}", block.size(),
              limits::kEnvironmentBytes);
}

}  // namespace allot::cli::job_options
