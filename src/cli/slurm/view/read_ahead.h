#pragma once

#include <functional>

#include "cli/client.h"

namespace allot::cli::view {

// Like Asker::for_each_page() for a job or node query, but the controller makes the next page while this
// one is taken. So `take` must neither use the client nor wait for anything.
Result<> read_ahead(model::Asker& client, pb::Request request,
                    const std::function<Result<>(pb::Reply&)>& take);

}  // namespace allot::cli::view
