#include "agent/nvml.h"

#include <algorithm>
#include <array>
#include <bitset>

#include "base/limits.h"

namespace allot::agent {
namespace {

using step::NvmlDevice;
using step::NvmlMemory;
using step::NvmlUtilization;

struct NvmlPciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;

  std::string address() const { return fmt::format("{:08x}:{:02x}:{:02x}", domain, bus, device); }
};

class Nvml : public step::NvmlLibrary {
 public:
  explicit Nvml(NvmlLibrary library) : NvmlLibrary(library) {}

  Result<NvidiaGpu> describe(unsigned index) const {
    NvidiaGpu gpu;
    NvmlDevice device = nullptr;
    NvmlPciInfo place{};
    if (!call("nvmlDeviceGetHandleByIndex_v2", index, &device) ||
        !call("nvmlDeviceGetMinorNumber", device, &gpu.minor) ||
        !call("nvmlDeviceGetPciInfo_v3", device, &place)) {
      return fail("NVML cannot reach GPU {}", index);
    }
    gpu.name = name_of(device);
    gpu.bus_id = place.address();
    gpu.near_cpus = near_cpus_of(device);
    gpu.links = links_of(device);
    gpu.use = use_of(device);
    unsigned mode = 0;
    unsigned pending_mode = 0;
    gpu.is_divided = call("nvmlDeviceGetMigMode", device, &mode, &pending_mode) && mode == 1;
    if (gpu.is_divided) gpu.parts = parts_of(device);
    return gpu;
  }

 private:
  std::string name_of(NvmlDevice device) const {
    constexpr unsigned kLongest = 96;
    std::array<char, kLongest + 1> name{};
    return call("nvmlDeviceGetName", device, name.data(), kLongest) ? name.data() : "";
  }

  std::vector<unsigned> near_cpus_of(NvmlDevice device) const {
    constexpr unsigned kWords = 128;
    constexpr unsigned kWordBits = 8 * sizeof(unsigned long);
    std::array<unsigned long, kWords> mask{};
    std::vector<unsigned> cpus;
    if (!call("nvmlDeviceGetCpuAffinity", device, kWords, mask.data())) return cpus;
    for (unsigned cpu = 0; cpu < kWords * kWordBits; ++cpu) {
      if (std::bitset<kWordBits>(mask.at(cpu / kWordBits)).test(cpu % kWordBits)) cpus.push_back(cpu);
    }
    return cpus;
  }

  std::map<std::string, unsigned> links_of(NvmlDevice device) const {
    constexpr unsigned kMostLinks = 36;
    std::map<std::string, unsigned> links;
    for (unsigned link = 0; link < kMostLinks; ++link) {
      int is_active = 0;
      NvmlPciInfo far_end{};
      if (call("nvmlDeviceGetNvLinkState", device, link, &is_active) && is_active == 1 &&
          call("nvmlDeviceGetNvLinkRemotePciInfo_v2", device, link, &far_end)) {
        ++links[far_end.address()];
      }
    }
    return links;
  }

  std::vector<NvidiaGpu::Part> parts_of(NvmlDevice device) const {
    std::vector<NvidiaGpu::Part> parts;
    unsigned places = 0;
    if (!call("nvmlDeviceGetMaxMigDeviceCount", device, &places)) return parts;
    for (unsigned place = 0; place < places; ++place) {
      NvmlDevice handle = nullptr;
      if (!call("nvmlDeviceGetMigDeviceHandleByIndex", device, place, &handle)) continue;  // It is empty.
      NvidiaGpu::Part part{name_of(handle)};
      if (call("nvmlDeviceGetGpuInstanceId", handle, &part.gpu_instance) &&
          call("nvmlDeviceGetComputeInstanceId", handle, &part.compute_instance)) {
        parts.push_back(std::move(part));
      }
    }
    return parts;
  }

  std::string use_of(NvmlDevice device) const {
    NvmlMemory memory{};
    if (!call("nvmlDeviceGetMemoryInfo", device, &memory)) return "";
    std::string use =
        fmt::format("{} of {} MiB in use", memory.used / limits::kMiB, memory.total / limits::kMiB);
    if (NvmlUtilization busy{}; call("nvmlDeviceGetUtilizationRates", device, &busy))
      use += fmt::format(", {}% busy", busy.gpu);
    return use;
  }
};

Result<std::vector<NvidiaGpu>> describe_gpus(const Nvml& nvml) {
  unsigned count = 0;
  if (!nvml.call("nvmlDeviceGetCount_v2", &count)) return fail("NVML cannot count the GPUs");
  std::vector<NvidiaGpu> gpus;
  for (unsigned index = 0; index < count; ++index) {
    ALLOT_ASSIGN(gpus.emplace_back(), nvml.describe(index));
  }
  std::ranges::sort(gpus, {}, &NvidiaGpu::bus_id);
  return gpus;
}

}  // namespace

Result<std::vector<NvidiaGpu>> ask_nvml(const char* library) {
  ALLOT_ASSIGN(const step::NvmlLibrary started, step::NvmlLibrary::start(library));
  const Nvml nvml(started);
  Result<std::vector<NvidiaGpu>> gpus = describe_gpus(nvml);
  nvml.call("nvmlShutdown");
  return gpus;
}

}  // namespace allot::agent
