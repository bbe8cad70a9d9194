#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/result.h"
#include "model/binding.h"

// --gpu-bind: which of a step's GPUs on one node each of its tasks there is given.
namespace allot::step {

struct BindableGpu {
  unsigned id = 0;                 // What a map or a mask calls it.
  std::uint64_t near_sockets = 0;  // None if that is not known.
};

// For each task, positions in `gpus`, ascending and never none. `task_sockets` has a mask for each task, and
// there is at least one GPU.
Result<std::vector<std::vector<std::size_t>>> bind_gpus(const model::GpuBinding& binding,
                                                        std::span<const BindableGpu> gpus,
                                                        std::span<const std::uint64_t> task_sockets);

}  // namespace allot::step
