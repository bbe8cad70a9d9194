#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// The values of the options that bind tasks. A failure says what is wrong, without naming the option.
namespace allot::model {

inline constexpr std::size_t kBindingBytes = 65'536;  // One option's value.
inline constexpr unsigned kBindingIds = 65'536;       // CPUs, NUMA nodes and GPUs are numbered below this.

// A list of numbers or of masks, such as `0*4,3*4`, from which each task on a node takes an entry in turn.
struct BindList {
  struct Entry {
    std::vector<unsigned> ids;  // The one number, or the mask's bits from the lowest. Never empty.
    std::uint32_t repeats = 1;
  };
  std::vector<Entry> entries;
  std::string text;  // As typed.

  // For a node's `task`th task. The list, which must have entries, starts again when it runs out.
  const std::vector<unsigned>& for_task(std::size_t task) const;
};

struct CpuBinding {
  enum class Kind {
    unstated,
    none,
    rank,
    threads,
    cores,
    sockets,
    ldoms,
    rank_ldom,
    map_cpu,
    mask_cpu,
    map_ldom,
    mask_ldom,
  };
  Kind kind = Kind::unstated;
  Kind fallback = Kind::unstated;  // autobind=, for when automatic binding finds no match.
  BindList list;
  std::optional<bool> is_verbose;
};

struct MemoryBinding {
  enum class Kind { unstated, none, rank, local, map_mem, mask_mem };
  Kind kind = Kind::unstated;
  BindList list;
  bool only_prefers = false;
  std::optional<bool> is_verbose;
};

struct GpuBinding {
  enum class Kind { unstated, none, closest, map, mask, per_task, single };
  Kind kind = Kind::unstated;
  BindList list;
  std::uint32_t count = 0;  // per_task: GPUs for each task. single: tasks for each GPU.
  std::optional<bool> is_verbose;
};

enum class Hint { none, compute_bound, memory_bound, multithread, nomultithread };

// How a node's CPUs are dealt to its tasks.
struct CpuDistribution {
  enum class Order { unstated, block, cyclic, fcyclic };
  Order sockets = Order::unstated;
  Order cores = Order::unstated;
};

// Each takes an empty text for an option that was not given.
Result<CpuBinding> parse_cpu_binding(std::string_view text);
Result<MemoryBinding> parse_memory_binding(std::string_view text);
Result<GpuBinding> parse_gpu_binding(std::string_view text);
Result<Hint> parse_hint(std::string_view text);
Result<CpuDistribution> parse_cpu_distribution(std::string_view text);  // What follows the first colon.

// --tres-bind's word on GPUs, checked, as --gpu-bind would have it. It refuses to bind anything else.
Result<std::string> gpu_binding_in(std::string_view tres_binding);

// What to print for the value `help`, which the caller looks for before it parses.
std::string cpu_binding_help();
std::string memory_binding_help();
std::string hint_help();

// The word that selects it, with the colon if a list must follow.
std::string binding_word(CpuBinding::Kind kind);
std::string binding_word(MemoryBinding::Kind kind);

}  // namespace allot::model
