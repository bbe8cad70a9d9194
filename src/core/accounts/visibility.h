#pragma once

#include "core/accounts/access.h"
#include "model/config.h"

namespace allot::pb {
class HistoryQuery;
class UsageQuery;
}  // namespace allot::pb

// PrivateData over history, which is searched apart from the core. Each of these narrows a query to what the
// actor may see, whatever the client put in it, or refuses one that could show the actor nothing.
namespace allot::core {

Result<> restrict_query(const model::Settings& settings, const Actor& actor, pb::HistoryQuery& query);
Result<> restrict_query(const model::Settings& settings, const Actor& actor, pb::UsageQuery& query);
Result<> restrict_query(const model::Settings& settings, const Actor& actor, pb::TransactionQuery& query);

}  // namespace allot::core
