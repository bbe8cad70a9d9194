#pragma once

#include "client.pb.h"
#include "core/accounts/access.h"
#include "model/config.h"

namespace allot::core {

// PrivateData over history, which is searched apart from the core. Narrows a query for jobs, usage or
// transactions to what the actor may see, whatever the client put in it, or refuses it.
Result<> restrict_query(const model::Settings& settings, const Actor& actor, pb::Request& request);

}  // namespace allot::core
