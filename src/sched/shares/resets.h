#pragma once

#include "base/time.h"
#include "model/config.h"

namespace allot::sched {

// How far the site's clocks are ahead of UTC at a given moment.
using UtcOffset = std::chrono::seconds (*)(Time);

// The first local midnight after `time` at which such a period begins; kNever if it is not a period.
Time reset_after(Time time, model::UsageReset period, UtcOffset offset);

}  // namespace allot::sched
