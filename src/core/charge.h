#pragma once

#include <memory>

#include "sched/shares/bill.h"

namespace allot::core {

// What the ledger was last told of a running job. Its draws follow from its record, so they are kept only
// while that is being changed.
struct Charge {
  bool is_open = false;
  AssociationId association{};
  QosId qos{};
  QosId partition_qos{};
  Time until{};
  std::unique_ptr<sched::Draws> draws;
};

}  // namespace allot::core
