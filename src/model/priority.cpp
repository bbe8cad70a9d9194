#include "model/priority.h"

#include <algorithm>

namespace allot::model {

std::uint32_t priority_of(const pb::JobRecord& job, const pb::JobRequest& request) {
  constexpr std::int64_t kTop = 4'294'901'760;
  constexpr std::uint64_t kCycle = std::uint64_t{1} << 31;
  if (job.hold() != pb::NOT_HELD) return 0;
  if (request.priority() > 0) return request.priority();
  const auto arrival = static_cast<std::int64_t>(job.rank() % kCycle);
  return static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(kTop - arrival - request.nice(), 1, UINT32_MAX - 2));
}

}  // namespace allot::model
