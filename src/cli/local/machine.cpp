#include "cli/local/machine.h"

#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "base/limits.h"
#include "base/replace_file.h"
#include "model/device_survey.h"

namespace allot::cli::local {
namespace {

constexpr std::string_view kLimits =
    "ConstrainCores=yes\n"
    "ConstrainRAMSpace=yes\n"
    "ConstrainSwapSpace=yes\n"
    "ConstrainDevices=yes\n";

constexpr std::string_view kOwnSettings =
    "# Where cgroups cannot be made, jobs run without the limits of cgroup.conf.\n"
    "RequireCgroups=no\n"
    "# For `allot web`, on any free port.\n"
    "HttpListen=127.0.0.1:0\n";

std::uint64_t usable_cpus() {
  cpu_set_t allowed;
  return static_cast<std::uint64_t>(sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                                        : get_nprocs());
}

std::uint64_t memory_mib() {
  struct sysinfo system{};
  sysinfo(&system);
  return std::uint64_t{system.totalram} * system.mem_unit / limits::kMiB;
}

}  // namespace

Result<std::string> describe_this_machine(const Folder& folder) {
  std::string path = folder.run("slurm.conf");
  if (access(path.c_str(), F_OK) == 0) return path;
  const std::uint64_t cpus = usable_cpus();
  const std::uint64_t memory = memory_mib();
  const model::AcceleratorTable vendors = model::accelerator_table({});
  const model::DeviceDeclaration devices =
      model::declare_devices(short_hostname(), model::survey_devices(vendors, ""));
  if (!devices.gres_conf.empty()) ALLOT_TRY(replace_file(folder.run("gres.conf"), devices.gres_conf, 0644));
  ALLOT_TRY(replace_file(folder.run("cgroup.conf"), kLimits, 0644));
  ALLOT_TRY(replace_file(folder.run("allot.conf"), kOwnSettings, 0644));
  const std::string text = fmt::format(
      "# This machine as one node. After an edit, run `scontrol reconfigure`.\n"
      "ClusterName=local\n"
      "SelectType=select/cons_tres\n"
      "SelectTypeParameters=CR_Core_Memory\n"
      "DefMemPerCPU={}\n"
      "ReturnToService=2\n"
      "TaskPlugin=task/cgroup\n"
      "NodeName={} CPUs={} RealMemory={}{}\n"
      "PartitionName=local Nodes=ALL Default=YES\n",
      std::max<std::uint64_t>(memory / cpus, 1), short_hostname(), cpus, memory, devices.gres);
  ALLOT_TRY(replace_file(path, text, 0644));
  return path;
}

}  // namespace allot::cli::local
