#include "step/gpu_binding.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/text.h"

namespace allot::step {
namespace {

using GpuPositions = std::vector<std::size_t>;

// Deals to one task after another.
class GpuDealer {
 public:
  explicit GpuDealer(std::span<const BindableGpu> gpus)
      : gpus_(gpus), all_(gpus.size()), users_(gpus.size()) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  Result<GpuPositions> deal(const model::GpuBinding& binding, std::size_t task, std::uint64_t sockets) {
    switch (binding.kind) {
      using enum model::GpuBinding::Kind;
      case unstated:
      case none: break;
      case closest: return nearest(sockets);
      case map:
      case mask: return named(binding.list.for_task(task));
      case per_task: return least_used(sockets, binding.count, 1);
      case single: return least_used(sockets, 1, binding.count);
    }
    return all_;
  }

 private:
  bool is_far(std::size_t gpu, std::uint64_t sockets) const {
    return (gpus_[gpu].near_sockets & sockets) == 0;
  }

  GpuPositions nearest(std::uint64_t sockets) const {
    GpuPositions near = all_;
    std::erase_if(near, [&](std::size_t gpu) { return is_far(gpu, sockets); });
    return near.empty() ? all_ : near;
  }

  Result<GpuPositions> named(const std::vector<unsigned>& ids) const {
    GpuPositions chosen = all_;
    std::erase_if(chosen, [&](std::size_t gpu) { return !std::ranges::binary_search(ids, gpus_[gpu].id); });
    if (!chosen.empty()) return chosen;
    std::vector<std::string> held;
    for (const BindableGpu& gpu : gpus_) held.push_back(std::to_string(gpu.id));
    return fail("--gpu-bind names GPU {}, but the step has only {} on this node", ids.front(), join(held));
  }

  // A far GPU with room goes before a near one that has all its tasks.
  Result<GpuPositions> least_used(std::uint64_t sockets, std::size_t count, std::size_t tasks_each) {
    if (count > all_.size())
      return fail("--gpu-bind asks for {} GPUs a task, but the step has {} on this node", count, all_.size());
    GpuPositions chosen = all_;
    std::ranges::sort(chosen, {}, [&](std::size_t gpu) {
      return std::tuple(users_[gpu] / tasks_each, is_far(gpu, sockets), gpu);
    });
    chosen.resize(count);
    for (const std::size_t gpu : chosen) ++users_[gpu];
    std::ranges::sort(chosen);
    return chosen;
  }

  std::span<const BindableGpu> gpus_;
  GpuPositions all_;
  std::vector<std::size_t> users_;
};

}  // namespace

Result<std::vector<GpuPositions>> bind_gpus(const model::GpuBinding& binding,
                                            std::span<const BindableGpu> gpus,
                                            std::span<const std::uint64_t> task_sockets) {
  GpuDealer dealer(gpus);
  std::vector<GpuPositions> dealt(task_sockets.size());
  for (std::size_t task = 0; task < dealt.size(); ++task) {
    ALLOT_ASSIGN(dealt[task], dealer.deal(binding, task, task_sockets[task]));
  }
  return dealt;
}

}  // namespace allot::step
