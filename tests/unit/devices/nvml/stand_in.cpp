// Stands in for libnvidia-ml. It has two GPUs that are linked to each other, and whose minor numbers are not
// in the order of their buses, and a third that MIG divides in two. With STAND_IN_NVML_FOLDER set,
// each start adds a line to `starts` there, and hangs while there is a file `hang`.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

namespace {

constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;

struct Device {
  const char* name;
  unsigned minor;
  unsigned bus;
  unsigned long cpus;
  unsigned peer_bus;  // 0 for one that is divided.
  unsigned gpu_instance;
};

Device gpus[] = {{"NVIDIA A100-SXM4-40GB", 0, 0x20, 0b11001100, 0x10},
                 {"NVIDIA A100-SXM4-40GB", 1, 0x10, 0b00110011, 0x20},
                 {"NVIDIA A100-SXM4-40GB", 2, 0x30, 0b11111111, 0}};
Device parts[] = {{.name = "NVIDIA A100-SXM4-40GB MIG 1g.5gb", .gpu_instance = 7},
                  {.name = "NVIDIA A100-SXM4-40GB MIG 1g.5gb", .gpu_instance = 8}};

struct PciInfo {
  char legacy_bus_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
};

template <typename T>
int give(T* answer, T value) {
  *answer = value;
  return 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  const char* const folder = std::getenv("STAND_IN_NVML_FOLDER");
  if (folder == nullptr) return 0;
  std::ofstream(std::string(folder) + "/starts", std::ios::app) << getpid() << '\n';
  while (access((std::string(folder) + "/hang").c_str(), F_OK) == 0) usleep(10'000);
  return 0;
}

int nvmlShutdown() { return 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return give(count, 3U); }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device** device) { return give(device, &gpus[index]); }
int nvmlDeviceGetMinorNumber(Device* device, unsigned* minor) { return give(minor, device->minor); }
int nvmlDeviceGetPciInfo_v3(Device* device, PciInfo* info) { return give(info, {.bus = device->bus}); }
int nvmlDeviceGetMaxMigDeviceCount(Device* /*device*/, unsigned* count) { return give(count, 7U); }
int nvmlDeviceGetGpuInstanceId(Device* device, unsigned* id) { return give(id, device->gpu_instance); }
int nvmlDeviceGetComputeInstanceId(Device* /*device*/, unsigned* id) { return give(id, 0U); }

int nvmlDeviceGetName(Device* device, char* name, unsigned length) {
  std::snprintf(name, length, "%s", device->name);
  return 0;
}

int nvmlDeviceGetCpuAffinity(Device* device, unsigned words, unsigned long* mask) {
  std::memset(mask, 0, words * sizeof *mask);
  return give(mask, device->cpus);
}

int nvmlDeviceGetNvLinkState(Device* device, unsigned link, int* is_active) {
  return device->peer_bus == 0 || link >= 4 ? kNotSupported : give(is_active, link < 2 ? 1 : 0);
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(Device* device, unsigned /*link*/, PciInfo* info) {
  return give(info, {.bus = device->peer_bus});
}

int nvmlDeviceGetMigMode(Device* device, unsigned* current, unsigned* pending) {
  *pending = 0;
  return give(current, device->peer_bus == 0 ? 1U : 0U);
}

int nvmlDeviceGetMigDeviceHandleByIndex(Device* /*device*/, unsigned index, Device** part) {
  return index == 1 || index == 4 ? give(part, &parts[index / 4]) : kNotFound;
}

int nvmlDeviceGetMemoryInfo(Device* /*device*/, unsigned long long* total_free_used) {
  total_free_used[0] = 40ULL << 30;
  total_free_used[1] = 39ULL << 30;
  total_free_used[2] = 1ULL << 30;
  return 0;
}

int nvmlDeviceGetUtilizationRates(Device* /*device*/, unsigned* gpu_memory) {
  gpu_memory[0] = 35;
  gpu_memory[1] = 5;
  return 0;
}
}
