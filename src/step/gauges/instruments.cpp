#include "step/gauges/instruments.h"

#include <algorithm>

#include "base/file.h"
#include "base/glob.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/mig.h"
#include "step/gauges/nvml_library.h"

namespace allot::step {
namespace {

constexpr double kPercent = 100;
constexpr double kMicro = 1e-6;
constexpr std::uint64_t kBytesInAKib = 1024;

std::string first_word_in(const std::string& path) {
  const std::string text = read_file(path, limits::kTextBytes).value_or("");
  return text.substr(0, text.find_first_of(" \n"));
}

std::optional<std::uint64_t> number_in(const std::string& path) {
  return parse_number<std::uint64_t>(first_word_in(path));
}

double busy_fraction(std::uint64_t percent) { return std::min(static_cast<double>(percent) / kPercent, 1.0); }

// Only the GPU that is sought has to answer.
NvmlDevice find_by_minor(const NvmlLibrary& nvml, unsigned wanted) {
  unsigned count = 0;
  nvml.call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    NvmlDevice device = nullptr;
    unsigned minor = 0;
    if (nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        nvml.call("nvmlDeviceGetMinorNumber", device, &minor) && minor == wanted) {
      return device;
    }
  }
  return nullptr;
}

Instrument nvidia_instrument(unsigned minor, const char* library) {
  const Result<NvmlLibrary> started = NvmlLibrary::start(library);
  NvmlDevice device = started ? find_by_minor(*started, minor) : nullptr;
  if (device == nullptr) return nullptr;
  return [nvml = *started, device](Instant /*now*/) -> std::optional<Reading> {
    NvmlUtilization busy{};
    if (!nvml.call("nvmlDeviceGetUtilizationRates", device, &busy)) return std::nullopt;
    Reading reading{busy_fraction(busy.gpu)};
    if (NvmlMemory memory{}; nvml.call("nvmlDeviceGetMemoryInfo", device, &memory))
      reading.memory_kib = memory.used / kBytesInAKib;
    return reading;
  };
}

// The files are those of the amdgpu driver.
Instrument drm_instrument(const std::string& folder) {
  if (!number_in(folder + "/gpu_busy_percent")) return nullptr;
  return [folder](Instant /*now*/) -> std::optional<Reading> {
    const auto percent = number_in(folder + "/gpu_busy_percent");
    if (!percent) return std::nullopt;
    Reading reading{busy_fraction(*percent)};
    if (const auto bytes = number_in(folder + "/mem_info_vram_used"))
      reading.memory_kib = *bytes / kBytesInAKib;
    return reading;
  };
}

struct EnergyCounter {
  std::string path;
  double joules_each = 1;
  std::uint64_t range = 0;  // After which it begins again. 0 if it never does.
  std::optional<std::uint64_t> last;

  // Since the last call.
  std::optional<double> take_joules() {
    const auto before = std::exchange(last, number_in(path));
    if (!before || !last || (*last < *before && range < *before)) return std::nullopt;
    return joules_each * static_cast<double>(*last >= *before ? *last - *before : range - *before + *last);
  }
};

Instrument counting_instrument(std::vector<EnergyCounter> counters) {
  if (counters.empty()) return nullptr;
  return [all = std::move(counters), last = Instant{}](Instant now) mutable -> std::optional<Reading> {
    const std::chrono::duration<double> passed = now - std::exchange(last, now);
    double joules = 0;
    bool is_whole = passed.count() > 0;
    for (EnergyCounter& counter : all) {
      const std::optional<double> more = counter.take_joules();
      is_whole = is_whole && more;
      joules += more.value_or(0);
    }
    return is_whole ? std::optional(Reading{joules / passed.count()}) : std::nullopt;
  };
}

// The other zones lie within a package, or else contain it.
std::vector<EnergyCounter> rapl_counters(const std::string& root) {
  std::vector<EnergyCounter> counters;
  for (const std::string& zone : matching_paths("/sys/class/powercap/intel-rapl:*", root)) {
    const std::string folder = root + zone;
    const std::string name = first_word_in(folder + "/name");
    if (name.starts_with("package-") || name == "dram")
      counters.push_back(
          {folder + "/energy_uj", kMicro, number_in(folder + "/max_energy_range_uj").value_or(0)});
  }
  return counters;
}

// ACPI's, by which a board's controller tells the whole machine's draw.
Instrument power_meter_instrument(const std::string& root) {
  for (const char* pattern : {"/sys/class/hwmon/hwmon*", "/sys/class/hwmon/hwmon*/device"}) {
    for (const std::string& folder : matching_paths(pattern, root)) {
      const std::string path = root + folder + "/power1_average";
      if (first_word_in(root + folder + "/name") != "power_meter" || !number_in(path)) continue;
      return [path](Instant /*now*/) -> std::optional<Reading> {
        const std::uint64_t microwatts = number_in(path).value_or(0);  // One that is off says 0.
        if (microwatts == 0) return std::nullopt;
        return Reading{kMicro * static_cast<double>(microwatts)};
      };
    }
  }
  return nullptr;
}

}  // namespace

Instrument gpu_instrument(const std::vector<std::string>& files, const char* nvml, const std::string& root) {
  constexpr std::string_view kNvidia = "/dev/nvidia";
  constexpr std::string_view kDrm = "/dev/dri/";
  if (std::ranges::any_of(files, model::is_mig_capability)) return nullptr;  // NVML has no figure for a part.
  for (const std::string_view file : files) {
    if (file.starts_with(kDrm))
      return drm_instrument(fmt::format("{}/sys/class/drm/{}/device", root, file.substr(kDrm.size())));
    if (!file.starts_with(kNvidia)) continue;
    if (const auto minor = parse_number<unsigned>(file.substr(kNvidia.size())))
      return nvidia_instrument(*minor, nvml);
  }
  return nullptr;
}

Instrument energy_instrument(pb::NodePolicy::EnergySource source, const std::string& root) {
  switch (source) {
    case pb::NodePolicy::RAPL: return counting_instrument(rapl_counters(root));
    case pb::NodePolicy::PM_COUNTERS: return counting_instrument({{root + "/sys/cray/pm_counters/energy"}});
    case pb::NodePolicy::POWER_METER: return power_meter_instrument(root);
    case pb::NodePolicy::NO_ENERGY: break;
  }
  return nullptr;
}

}  // namespace allot::step
