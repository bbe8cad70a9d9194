#pragma once

#include <span>

#include "store/log_follower.h"

namespace allot::store {

// Takes in what history keeps besides jobs: transactions, the tree of accounts, the cluster's inventory, and
// when nodes were out of service or reserved.
Result<> write_happenings(sql::Database& history, std::span<const Happening> happenings);

}  // namespace allot::store
