#include "step/job_hooks.h"

#include <unistd.h>

#include <array>
#include <climits>

#include "step/devices.h"

namespace allot::step {
namespace {

constexpr std::string_view kSocketEntry = "ALLOT_SOCKET=";

Hook job_hook(const pb::StepOrder& order, const Enclosure* enclosure, const std::string& spool_path,
              std::string_view context) {
  const pb::HookPolicy& policy = order.surroundings().policy().hooks();
  if (!policy.run_in_job()) enclosure = nullptr;
  Hook hook{.variables = job_hook_variables(order, enclosure)};
  hook.variables.push_back(fmt::format("SLURM_SCRIPT_CONTEXT={}", context));
  if (enclosure != nullptr) hook.prepare = [enclosure] { return enclosure->admit(0); };
  if (policy.serial()) hook.lock_file = spool_path + "/hooks.lock";
  return hook;
}

Result<std::vector<std::string>> job_device_variables(const pb::StepOrder& order,
                                                      const Enclosure* enclosure) {
  const bool is_confined = enclosure != nullptr && enclosure->confines_devices();
  ALLOT_ASSIGN(auto views, plan_device_views(order, std::array<std::uint64_t, 1>{}, is_confined));
  return std::move(views.front().variables);
}

std::string folder_above(std::string_view path) {
  return std::string(path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)));
}

}  // namespace

std::vector<std::string> job_hook_variables(const pb::StepOrder& order, const Enclosure* enclosure) {
  const pb::Launch& launch = order.launch();
  std::vector<std::string> variables(launch.variables().begin(), launch.variables().end());
  const auto set = [&](std::string_view name, const auto& value) {
    std::string entry = fmt::format("{}={}", name, value);
    if (entry.size() > name.size() + 1) variables.push_back(std::move(entry));
  };
  set("SLURM_CLUSTER_NAME", order.surroundings().policy().cluster());
  set("SLURMD_NODENAME", launch.node());
  set("SLURM_JOB_ID", launch.job_id());
  set("SLURM_JOBID", launch.job_id());
  set("SLURM_JOB_UID", launch.user().uid());
  set("SLURM_UID", launch.user().uid());
  set("SLURM_JOB_GID", launch.user().gid());
  set("SLURM_JOB_USER", launch.user().name());
  set("SLURM_JOB_WORK_DIR", launch.work_dir());
  if (const auto devices =
          job_device_variables(order, enclosure)) {  // A missing device drains the node anyway.
    variables.insert(variables.end(), devices->begin(), devices->end());
  }
  return variables;
}

Hook prolog_of(const pb::StepOrder& order, const Enclosure* enclosure, const std::string& spool_path) {
  const pb::HookPolicy& policy = order.surroundings().policy().hooks();
  Hook hook = job_hook(order, enclosure, spool_path, "prolog_slurmd");
  hook.patterns.assign(policy.prologs().begin(), policy.prologs().end());
  if (policy.has_prolog_timeout_seconds()) hook.timeout.emplace(policy.prolog_timeout_seconds());
  return hook;
}

Hook epilog_of(const pb::StepOrder& order, const Enclosure* enclosure, const std::string& spool_path,
               const pb::Control& ending) {
  const pb::HookPolicy& policy = order.surroundings().policy().hooks();
  Hook hook = job_hook(order, enclosure, spool_path, "epilog_slurmd");
  hook.patterns.assign(policy.epilogs().begin(), policy.epilogs().end());
  hook.variables.insert(hook.variables.end(), ending.variables().begin(), ending.variables().end());
  if (policy.has_epilog_timeout_seconds()) hook.timeout.emplace(policy.epilog_timeout_seconds());
  return hook;
}

std::vector<std::string> folders_needed_by(const pb::StepOrder& order, const std::string& spool_path) {
  std::vector<std::string> folders{spool_path};
  for (const std::string_view entry : order.launch().variables()) {
    if (entry.starts_with(kSocketEntry)) folders.push_back(folder_above(entry.substr(kSocketEntry.size())));
  }
  std::array<char, PATH_MAX> program;
  if (const ssize_t size = readlink("/proc/self/exe", program.data(), program.size()); size > 0) {
    folders.push_back(folder_above({program.data(), static_cast<std::size_t>(size)}));
  }
  return folders;
}

Result<std::vector<std::string>> login_variables(const pb::StepOrder& order, const Enclosure* enclosure) {
  ALLOT_ASSIGN(std::vector<std::string> variables, job_device_variables(order, enclosure));
  variables.push_back(fmt::format("SLURM_JOB_ID={}", order.launch().job_id()));
  for (const std::string& entry : order.launch().variables()) {
    if (entry.starts_with(kSocketEntry)) variables.push_back(entry);
  }
  return variables;
}

}  // namespace allot::step
