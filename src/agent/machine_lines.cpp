#include "agent/machine_lines.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "agent/hardware.h"
#include "base/file.h"
#include "base/text.h"
#include "model/device_survey.h"
#include "model/mig.h"
#include "step/cpu_map.h"

namespace allot::agent {
namespace {

// Empty if they are all of the machine's, which says nothing.
std::string cores_with(const std::vector<unsigned>& cpus, const MachineShape& shape) {
  std::set<unsigned> cores;
  for (const unsigned cpu : cpus) {
    if (const auto core = shape.core_of_cpu.find(cpu); core != shape.core_of_cpu.end())
      cores.insert(core->second);
  }
  if (cores.size() == shape.cores) return "";
  std::vector<std::string> runs;
  for (const unsigned first : cores) {
    if (cores.contains(first - 1)) continue;
    unsigned last = first;
    while (cores.contains(last + 1)) ++last;
    runs.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return join(runs);
}

// `nvidia_a100-sxm4-40gb`, or for a part of one, `1g.5gb`.
std::string type_from(std::string_view name) {
  constexpr std::string_view kPart = " MIG ";
  if (const std::size_t part = name.find(kPart); part != std::string_view::npos)
    name.remove_prefix(part + kPart.size());
  std::string type = to_lower(trim(name));
  std::ranges::replace_if(
      type,
      [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '.' && letter != '-' && letter != '+';
      },
      '_');
  return type.empty() ? "nvidia" : type;
}

std::string file_of(const NvidiaGpu& gpu) { return fmt::format("/dev/nvidia{}", gpu.minor); }

// Links that lead to a switch are left out: through one, all GPUs are equally close.
std::map<std::string, unsigned> links_between(const NvidiaGpu& gpu, const std::vector<NvidiaGpu>& all) {
  std::map<std::string, unsigned> links;
  for (const NvidiaGpu& other : all) {
    if (const auto link = gpu.links.find(other.bus_id); link != gpu.links.end())
      links[file_of(other)] = link->second;
  }
  return links;
}

// Replaces what /dev shows of NVIDIA's GPUs with what NVML knows. Returns comments on what it could not
// learn.
std::string refine_by_nvml(std::vector<model::SurveyedDevice>& devices, const pb::Accelerator* nvidia,
                           const MachineShape& shape, const std::string& root, const char* library) {
  const auto is_nvidia = [&](const model::SurveyedDevice& device) { return device.vendor == nvidia; };
  const Result<std::vector<NvidiaGpu>> gpus = ask_nvml(library);
  if (!gpus) {
    if (std::ranges::none_of(devices, is_nvidia)) return "";
    return fmt::format("# The types, links and parts of the NVIDIA GPUs are not known: {}\n",
                       gpus.error().message);
  }
  std::erase_if(devices, is_nvidia);
  const model::MigDirectory mig(root);
  std::string comments;
  for (const NvidiaGpu& gpu : *gpus) {
    const std::string cores = cores_with(gpu.near_cpus, shape);
    const std::size_t before = devices.size();
    if (!gpu.is_divided)
      devices.push_back(
          {nvidia, type_from(gpu.name), {file_of(gpu)}, cores, links_between(gpu, *gpus), gpu.use});
    for (const NvidiaGpu::Part& part : gpu.parts) {
      std::vector<std::string> files = mig.files_of(gpu.minor, part.gpu_instance, part.compute_instance);
      if (!files.empty()) devices.push_back({nvidia, type_from(part.name), std::move(files), cores});
    }
    if (devices.size() == before)
      comments +=
          fmt::format("# {} is left out: it is in MIG mode, and no instance is found.\n", file_of(gpu));
  }
  return comments;
}

}  // namespace

Result<MachineShape> measure_shape() {
  ALLOT_ASSIGN(const step::affinity::Machine* machine, step::affinity::this_machine());
  MachineShape shape{.name = short_hostname(), .memory_mib = measure_hardware(Time()).memory_mib()};
  std::set<unsigned> sockets;
  std::set<unsigned> cores;
  for (const step::affinity::Machine::Cpu& cpu : machine->cpus) {
    sockets.insert(cpu.socket);
    cores.insert(cpu.core);
    shape.core_of_cpu[cpu.number] = cores.size() - 1;
  }
  shape.sockets = sockets.size();
  shape.cores = cores.size();
  return shape;
}

std::string machine_lines(const MachineShape& shape, const std::string& root, const char* nvml) {
  const model::AcceleratorTable table = model::accelerator_table({});
  std::vector<model::SurveyedDevice> devices = model::survey_devices(table, root);
  for (model::SurveyedDevice& device : devices)
    device.cores = cores_with(model::cpus_near(device.files[0], root), shape);
  const std::string comments =
      refine_by_nvml(devices, model::find_vendor(table, "NVIDIA"), shape, root, nvml);
  const model::DeviceDeclaration declared = model::declare_devices(shape.name, std::move(devices));

  // A line can declare only like sockets and like cores, so an uneven machine is rounded down.
  const std::size_t cores = std::max(shape.cores / shape.sockets, 1U);
  const std::size_t threads = std::max<std::size_t>(shape.core_of_cpu.size() / shape.cores, 1);
  std::string lines = fmt::format(
      "NodeName={} CPUs={} Boards=1 SocketsPerBoard={} CoresPerSocket={} ThreadsPerCore={} "
      "RealMemory={}{}\n{}",
      shape.name, shape.sockets * cores * threads, shape.sockets, cores, threads, shape.memory_mib,
      declared.gres, comments);
  if (!declared.gres_conf.empty()) lines += "# For gres.conf:\n" + declared.gres_conf;
  return lines;
}

}  // namespace allot::agent
