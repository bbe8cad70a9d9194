#include "cli/local/machine.h"

#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "base/limits.h"
#include "base/replace_file.h"

namespace allot::cli::local {
namespace {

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
  const std::string text = fmt::format(
      "# This machine as one node. After an edit, run `scontrol reconfigure`.\n"
      "ClusterName=local\n"
      "SelectType=select/cons_tres\n"
      "SelectTypeParameters=CR_Core_Memory\n"
      "DefMemPerCPU={}\n"
      "ReturnToService=2\n"
      "NodeName={} CPUs={} RealMemory={}\n"
      "PartitionName=local Nodes=ALL Default=YES\n",
      std::max<std::uint64_t>(memory / cpus, 1), short_hostname(), cpus, memory);
  ALLOT_TRY(replace_file(path, text, 0644));
  return path;
}

}  // namespace allot::cli::local
