// Reads a Machine through hwloc, which is loaded at run time so that allot-step starts without it.

#include <dlfcn.h>
#include <hwloc.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "model/binding.h"
#include "step/cpu_map.h"

namespace allot::step::affinity {
namespace {

static_assert(HWLOC_API_VERSION >> 16 == 2, "the library's name goes with this version of its header");
constexpr const char* kHwlocLibrary = "libhwloc.so.15";

// None of the header's inline functions may be used, as they call the library by name.
#define ALLOT_HWLOC(function) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))

// Leaves out what takes long to find and says nothing about CPUs. The x86 reader would visit each of them.
void ask_for_little(void* library, hwloc_topology_t topology) {
  ALLOT_HWLOC(hwloc_topology_set_all_types_filter)(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const hwloc_obj_type_t type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_CORE, HWLOC_OBJ_GROUP}) {
    ALLOT_HWLOC(hwloc_topology_set_type_filter)
    (topology, type, type == HWLOC_OBJ_GROUP ? HWLOC_TYPE_FILTER_KEEP_STRUCTURE : HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  if (auto* const set_components = ALLOT_HWLOC(hwloc_topology_set_components)) {  // Since hwloc 2.1.
    set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  }
}

Machine::Cpu locate(hwloc_obj_t thread) {
  Machine::Cpu cpu{.number = thread->os_index, .core = thread->logical_index};
  const hwloc_obj* memory = nullptr;
  for (const hwloc_obj* above = thread; above != nullptr; above = above->parent) {
    if (above->type == HWLOC_OBJ_CORE) cpu.core = above->logical_index;
    if (above->type == HWLOC_OBJ_PACKAGE) cpu.socket = above->logical_index;
    if (memory == nullptr) memory = above->memory_first_child;
  }
  if (memory != nullptr) cpu.memory_node = memory->os_index;
  return cpu;
}

// The machine at hand if there is no description.
Result<Machine> read_topology(const char* description) {
  setenv("HWLOC_PLUGINS_PATH", "", 0);  // They bring in graphics and XML libraries.
  static void* const library = dlopen(kHwlocLibrary, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return fail("{} cannot be loaded: install hwloc", kHwlocLibrary);

  hwloc_topology_t topology = nullptr;
  if (ALLOT_HWLOC(hwloc_topology_init)(&topology) != 0) return fail_errno("hwloc_topology_init");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(
      topology, ALLOT_HWLOC(hwloc_topology_destroy));
  ask_for_little(library, topology);
  if (description != nullptr && ALLOT_HWLOC(hwloc_topology_set_synthetic)(topology, description) != 0) {
    return fail("'{}' is not a topology that hwloc can read", description);
  }
  if (ALLOT_HWLOC(hwloc_topology_load)(topology) != 0) return fail_errno("hwloc cannot read this machine");

  const auto first = [&](hwloc_obj_type_t type) {
    return ALLOT_HWLOC(hwloc_get_obj_by_depth)(topology, ALLOT_HWLOC(hwloc_get_type_depth)(topology, type),
                                               0);
  };
  Machine machine;
  for (hwloc_obj_t thread = first(HWLOC_OBJ_PU); thread != nullptr; thread = thread->next_cousin) {
    machine.cpus.push_back(locate(thread));
  }
  for (hwloc_obj_t node = first(HWLOC_OBJ_NUMANODE); node != nullptr; node = node->next_cousin) {
    machine.memory_nodes.push_back(node->os_index);
  }
  std::ranges::sort(machine.memory_nodes);
  return machine;
}

#undef ALLOT_HWLOC

}  // namespace

Result<const Machine*> this_machine() {
  static Machine known;
  if (!known.cpus.empty()) return &known;
  ALLOT_ASSIGN(Machine machine, read_topology(nullptr));
  std::vector<cpu_set_t> allowed(model::kBindingIds / CPU_SETSIZE);
  const std::size_t bytes = allowed.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, bytes, allowed.data()) != 0) return fail_errno("sched_getaffinity");
  std::erase_if(machine.cpus,
                [&](const auto& cpu) { return !CPU_ISSET_S(cpu.number, bytes, allowed.data()); });
  if (machine.cpus.empty()) return fail("hwloc shows none of the CPUs that the agent may use");
  known = std::move(machine);
  return &known;
}

Result<Machine> describe_machine(const std::string& description) {
  return read_topology(description.c_str());
}

}  // namespace allot::step::affinity
