#pragma once

#include <array>
#include <cstdint>

#include "sched/inventory.h"

namespace allot::sched {

// The three amounts by which nodes are indexed. They rule nodes out; only NodeFit rules one in.
struct Room {
  std::int64_t gpus = 0;
  std::int64_t cpus = 0;
  std::int64_t memory_mib = 0;

  auto operator<=>(const Room&) const = default;

  std::array<std::int64_t, 3> each() const { return {gpus, cpus, memory_mib}; }
};

// CPUs that are shared are left out, since some jobs can have them still.
inline Room room_in(const Amounts& amounts, const pb::NodeSpec& node) {
  Room room{.cpus = amounts.cpus, .memory_mib = amounts.memory_mib};
  for (int kind = 0; kind < node.gres_size(); ++kind) {
    if (node.gres(kind).name() == std::string_view("gpu")) room.gpus += amounts.gres_of(kind);
  }
  return room;
}

inline Room room_left(const Room& size, const Room& taken) {
  const auto left = [](std::int64_t all, std::int64_t used) { return std::max<std::int64_t>(all - used, 0); };
  return {left(size.gpus, taken.gpus), left(size.cpus, taken.cpus), left(size.memory_mib, taken.memory_mib)};
}

}  // namespace allot::sched
