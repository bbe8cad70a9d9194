#pragma once

#include "web/route.h"

namespace allot::web {

// /metrics, and the dashboard's overview, which is drawn from the same counts.
Routes metrics_routes();

Result<> serve_metrics(Exchange& exchange);
Result<> serve_overview(Exchange& exchange);

}  // namespace allot::web
