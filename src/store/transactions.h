#pragma once

#include "accounts.pb.h"
#include "store/sql.h"

namespace allot::store {

Result<pb::TransactionPage> find_transactions(sql::Database& history, const pb::TransactionQuery& query);

}  // namespace allot::store
