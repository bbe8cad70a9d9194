#include "web/metrics/routes.h"

namespace allot::web {
namespace {

constexpr Parameter kOverviewParameters[] = {
    {"span", "How far the series reach back: hour, the default, or day"}};

constexpr Route kMetricsRoutes[] = {
    {.method = "GET", .path = "/metrics", .serve = serve_metrics, .access = Access::local},
    {"GET", "/allot/v1/overview", serve_overview, "allot_get_overview",
     "Count jobs, reasons, nodes and resources, with their recent past", kOverviewParameters},
};

}  // namespace

Routes metrics_routes() { return kMetricsRoutes; }

}  // namespace allot::web
