#pragma once

namespace allot::core {

// What the ledger was last told of a job.
struct Charge {};

}  // namespace allot::core
