#include "model/priority.h"

#include <algorithm>

namespace allot::model {

std::uint32_t basic_priority(std::uint64_t rank, std::int32_t nice) {
  constexpr std::int64_t kTop = 4'294'901'760;
  constexpr std::uint64_t kCycle = std::uint64_t{1} << 31;
  const auto arrival = static_cast<std::int64_t>(rank % kCycle);
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(kTop - arrival - nice, 1, UINT32_MAX - 2));
}

}  // namespace allot::model
