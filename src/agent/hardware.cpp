#include "agent/hardware.h"

#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <fmt/core.h>

#include "base/limits.h"
#include "base/version.h"

namespace allot::agent {
namespace {

struct sysinfo system_figures() {
  struct sysinfo figures{};
  sysinfo(&figures);
  return figures;
}

}  // namespace

pb::Hardware measure_hardware(Time agent_start) {
  const struct sysinfo figures = system_figures();
  utsname system{};
  uname(&system);
  pb::Hardware hardware;
  hardware.set_cpus(static_cast<std::uint32_t>(get_nprocs()));
  hardware.set_memory_mib(figures.totalram * figures.mem_unit / limits::kMiB);
  if (struct statvfs disk{}; statvfs("/tmp", &disk) == 0) {
    hardware.set_tmp_disk_mib(disk.f_blocks * disk.f_frsize / limits::kMiB);
  }
  hardware.set_architecture(system.machine);
  hardware.set_operating_system(fmt::format("{} {} {}", system.sysname, system.release, system.version));
  hardware.set_boot_ms(to_ms(wall_clock() - std::chrono::seconds{figures.uptime}));
  hardware.set_agent_start_ms(to_ms(agent_start));
  hardware.set_agent_version(std::string(kVersion));
  return hardware;
}

pb::NodeLoad measure_load() {
  const struct sysinfo figures = system_figures();
  pb::NodeLoad load;
  load.set_cpu_load_hundredths(static_cast<std::uint32_t>(figures.loads[0] * 100 >> SI_LOAD_SHIFT));
  load.set_free_memory_mib(figures.freeram * figures.mem_unit / limits::kMiB);
  return load;
}

}  // namespace allot::agent
