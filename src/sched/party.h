#pragma once

#include <compare>

#include "base/ids.h"

namespace allot::sched {

// Whom a job is charged to. An id is 0 where the job has no such thing.
struct Party {
  AssociationId association{};
  QosId qos{};
  Uid user{};

  auto operator<=>(const Party&) const = default;
};

}  // namespace allot::sched
