#pragma once

#include <memory>

#include "sched/shares/bill.h"

namespace allot::core {

// What the ledger was last told of a job.
struct Charge {
  std::unique_ptr<sched::Bill> bill;  // Only while it runs.
};

}  // namespace allot::core
