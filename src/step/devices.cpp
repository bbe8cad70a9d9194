#include "step/devices.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/glob.h"
#include "base/text.h"
#include "model/mig.h"
#include "model/node_devices.h"
#include "model/step.h"
#include "step/gpu_binding.h"

namespace allot::step {
namespace {

using model::NodeDevice;

constexpr std::string_view kGpuCountVariable = "SLURM_GPUS_ON_NODE";
constexpr std::string_view kStepGpusVariable = "SLURM_STEP_GPUS";

bool is_gpu(const NodeDevice& device) { return device.kind->name() == "gpu"; }

bool holds_device(const pb::NodeShare& share, const NodeDevice& device) {
  return std::ranges::any_of(share.gres(), [&](const pb::GresShare& gres) {
    return gres.name() == device.kind->name() && std::ranges::count(gres.indexes(), device.index) > 0;
  });
}

bool has_mig_parts(std::span<const NodeDevice> devices) {
  return std::ranges::any_of(devices, [](const NodeDevice& device) {
    return std::ranges::any_of(device.files, model::is_mig_capability);
  });
}

// Those that gres.conf's flags choose. Without flags they are the vendor's, and for a GPU that File names,
// Slurm's usual ones as well.
std::set<std::string> variables_of(const NodeDevice& device) {
  std::set<std::string> names(device.kind->variables().begin(), device.kind->variables().end());
  const bool has_flags = is_gpu(device) && names.size() < model::kUsualGpuVariables.size();
  if (has_flags || device.vendor == nullptr) return names;
  if (device.is_detected) names.clear();
  for (const std::string& name : device.vendor->displaced_variables()) names.erase(name);
  names.insert(device.vendor->variables().begin(), device.vendor->variables().end());
  return names;
}

// A device of a share, as its tasks know it.
struct HeldDevice {
  const NodeDevice* device;
  unsigned id;  // Among those of its vendor that the tasks can open.
  std::set<std::string> variables;
  std::optional<std::string> cuda_name;  // On a node with MIG, where numbers select nothing.
};

std::vector<HeldDevice> held_devices(std::span<const NodeDevice> devices, const pb::NodeShare& share,
                                     bool is_confined, const std::string& root) {
  std::optional<model::MigDirectory> mig;
  std::map<std::string, unsigned> visible;  // By vendor, or failing that by name.
  std::vector<HeldDevice> held;
  for (const NodeDevice& device : devices) {
    unsigned& count = visible[device.vendor == nullptr ? ":" + device.kind->name() : device.vendor->vendor()];
    if (holds_device(share, device)) {
      if (held.empty() && has_mig_parts(devices)) mig.emplace(root);
      held.push_back(
          {&device, count++, variables_of(device), mig ? mig->cuda_name(device.files) : std::nullopt});
    } else if (!is_confined) {
      ++count;
    }
  }
  return held;
}

// Each task's GPUs, and then the devices that no binding divides.
Result<std::vector<std::vector<const HeldDevice*>>> deal_devices(std::span<const HeldDevice> held,
                                                                 const model::GpuBinding& binding,
                                                                 std::span<const std::uint64_t> task_sockets,
                                                                 bool is_confined) {
  std::vector<const HeldDevice*> gpus;
  std::vector<const HeldDevice*> others;
  std::vector<BindableGpu> bindable;
  for (const HeldDevice& each : held) {
    (is_gpu(*each.device) ? gpus : others).push_back(&each);
    if (!is_gpu(*each.device)) continue;
    const unsigned id = is_confined ? static_cast<unsigned>(bindable.size()) : each.device->index;
    bindable.push_back({id, each.device->near_sockets});
  }
  std::vector<std::vector<std::size_t>> positions(task_sockets.size());
  if (!gpus.empty()) {
    ALLOT_ASSIGN(positions, bind_gpus(binding, bindable, task_sockets));
  }
  std::vector<std::vector<const HeldDevice*>> dealt(positions.size());
  for (std::size_t task = 0; task < dealt.size(); ++task) {
    for (const std::size_t position : positions[task]) dealt[task].push_back(gpus[position]);
    dealt[task].insert(dealt[task].end(), others.begin(), others.end());
  }
  return dealt;
}

using DeviceVariables = std::map<std::string, std::vector<std::string>, std::less<>>;

// What describes the step as a whole.
DeviceVariables step_variables(const pb::StepOrder& order, const pb::NodeShare& share) {
  const bool is_numbered = order.has_tasks() && order.launch().ref().step() != model::kInteractiveStep;
  DeviceVariables variables;
  std::uint64_t count = 0;
  for (const pb::GresShare& gres : share.gres()) {
    if (gres.name() != "gpu") continue;
    count += gres.count();
    for (const std::uint32_t index : gres.indexes())
      variables[std::string(is_numbered ? kStepGpusVariable : "SLURM_JOB_GPUS")].push_back(
          std::to_string(index));
  }
  if (count != 0) variables[std::string(kGpuCountVariable)] = {std::to_string(count)};
  return variables;
}

// A task inherits srun's environment, in which they describe the job's first node. A script that holds no
// device keeps Slurm's usual ones, which sbatch has dropped unless they are the user's own.
std::set<std::string> stale_variables(const pb::StepOrder& order, const model::AcceleratorTable& table,
                                      std::span<const NodeDevice> devices, bool holds_any) {
  std::set<std::string> names;
  if (order.has_tasks()) names = {std::string(kGpuCountVariable), std::string(kStepGpusVariable)};
  for (const NodeDevice& device : devices) {
    names.merge(variables_of(device));
    names.insert(device.kind->variables().begin(), device.kind->variables().end());
  }
  if (!order.has_tasks() && !holds_any) {
    for (const std::string_view name : model::kUsualGpuVariables) names.erase(std::string(name));
  }
  const std::string& inherited = order.tasks().spec().environment();
  if (devices.empty() && inherited.find(fmt::format("{}=", kGpuCountVariable)) != std::string::npos) {
    for (const std::string_view name : model::kUsualGpuVariables) names.emplace(name);
    for (const pb::Accelerator& row : table) names.insert(row.variables().begin(), row.variables().end());
  }
  return names;
}

DeviceView view_of(std::span<const HeldDevice* const> given, DeviceVariables variables,
                   const std::set<std::string>& stale) {
  for (const HeldDevice* each : given) {
    for (const std::string& name : each->variables) {
      const bool has_name = each->cuda_name && name == model::kUsualGpuVariables[0];
      variables[name].push_back(has_name ? *each->cuda_name : std::to_string(each->id));
    }
  }
  DeviceView view;
  for (const auto& [name, values] : variables)
    view.variables.push_back(fmt::format("{}={}", name, join(values)));
  std::ranges::copy_if(stale, std::back_inserter(view.unset),
                       [&](const std::string& name) { return !variables.contains(name); });
  return view;
}

std::string binding_remark(const pb::NodeShare& share, std::size_t task,
                           std::span<const HeldDevice* const> given) {
  std::vector<std::string> global;
  std::vector<std::string> local;
  for (const HeldDevice* each : given) {
    if (!is_gpu(*each->device)) continue;
    global.push_back(std::to_string(each->device->index));
    local.push_back(std::to_string(each->id));
  }
  if (global.empty() || std::cmp_greater_equal(task, share.ranks_size())) return "";
  return fmt::format("gpu-bind: {}, task {}: global_list={}; local_list={}\n", share.node(),
                     share.ranks(static_cast<int>(task)), join(global), join(local));
}

void add_device_files(const std::string& file, const pb::Accelerator* vendor, const std::string& root,
                      std::set<std::string>& files) {
  files.insert(file);
  if (vendor == nullptr) return;
  for (std::string& companion : model::companions_of(*vendor, file, root)) files.insert(std::move(companion));
}

void add_matches(const std::string& pattern, const std::string& root, std::set<std::string>& files) {
  for (std::string& file : matching_paths(pattern, root)) files.insert(std::move(file));
}

}  // namespace

Result<std::vector<DeviceView>> plan_device_views(const pb::StepOrder& order,
                                                  std::span<const std::uint64_t> task_sockets,
                                                  bool is_confined, const std::string& root) {
  const pb::NodePolicy& policy = order.surroundings().policy();
  const pb::NodeShare& share = order.has_tasks() ? order.launch().step_share() : order.launch().job_share();
  const model::AcceleratorTable table = model::accelerator_table(policy);
  const std::vector<NodeDevice> devices = model::node_devices(order.surroundings().node(), table, root);
  const std::vector<HeldDevice> held = held_devices(devices, share, is_confined, root);
  for (const HeldDevice& each : held) {
    if (each.device->files.empty() && !policy.trusts_devices())
      return fail("{}", model::describe_shortage(*each.device, root));
  }
  const Result<model::GpuBinding> binding = model::parse_gpu_binding(order.tasks().spec().binding().gpus());
  if (!binding) return fail("--gpu-bind: {}", binding.error().message);
  ALLOT_ASSIGN(const auto dealt, deal_devices(held, *binding, task_sockets, is_confined));

  const DeviceVariables common = step_variables(order, share);
  const std::set<std::string> stale = stale_variables(order, table, devices, !held.empty());
  std::vector<DeviceView> views;
  for (std::size_t task = 0; task < dealt.size(); ++task) {
    views.push_back(view_of(dealt[task], common, stale));
    if (binding->is_verbose.value_or(false)) views.back().remark = binding_remark(share, task, dealt[task]);
  }
  return views;
}

// A vendor's devices that gres.conf leaves out are forbidden too, or they would shift the numbers of the
// rest.
std::vector<std::string> forbidden_devices(const pb::Surroundings& surroundings, const pb::NodeShare& share,
                                           const std::string& root) {
  const model::AcceleratorTable table = model::accelerator_table(surroundings.policy());
  const std::vector<NodeDevice> devices = model::node_devices(surroundings.node(), table, root);
  std::set<std::string> managed;
  std::set<std::string> allowed;
  std::map<const pb::Accelerator*, bool> is_held;  // Of each vendor, whether any device is.
  for (const NodeDevice& device : devices) {
    const bool is_own = holds_device(share, device);
    for (const std::string& file : device.files)
      add_device_files(file, device.vendor, root, is_own ? allowed : managed);
    if (device.vendor != nullptr) is_held[device.vendor] |= is_own;
  }
  for (const auto& [vendor, is_own] : is_held) {
    for (const std::string& file : model::find_devices(*vendor, root))
      add_device_files(file, vendor, root, managed);
    for (const std::string& pattern : vendor->shared_files())
      add_matches(pattern, root, is_own ? allowed : managed);
  }
  if (has_mig_parts(devices)) add_matches(fmt::format("{}*", model::kMigCapabilityPrefix), root, managed);
  std::vector<std::string> forbidden;
  std::ranges::set_difference(managed, allowed, std::back_inserter(forbidden));
  return forbidden;
}

}  // namespace allot::step
