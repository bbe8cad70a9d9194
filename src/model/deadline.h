#pragma once

#include <algorithm>

#include "base/time.h"
#include "job.pb.h"

namespace allot::model {

// The last moment at which a job could start and still end by its deadline. kNever if it has none.
inline Time latest_start(const pb::JobRecord& job, const pb::JobRequest& request) {
  if (request.deadline_ms() == 0) return kNever;
  const std::uint32_t needed =
      request.has_time_min_minutes() ? request.time_min_minutes() : job.time_limit_minutes();
  return from_ms(request.deadline_ms()) -
         std::chrono::minutes{needed == kUnlimited ? 1 : std::max(needed, 1U)};
}

}  // namespace allot::model
