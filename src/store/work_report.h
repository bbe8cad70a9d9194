#pragma once

#include "base/time.h"
#include "store/sql.h"
#include "work.pb.h"

namespace allot::store {

// Reads each attempt of the period once, and keeps none. To be called in a transaction.
Result<pb::WorkReport> make_work_report(sql::Database& history, pb::WorkQuery query, Time now);

}  // namespace allot::store
