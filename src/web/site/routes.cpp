#include "web/site/routes.h"

#include "web/events/routes.h"
#include "web/metrics/routes.h"
#include "web/session.h"

namespace allot::web {

std::vector<Routes> every_route() {
  return {
      session_routes(),
      event_routes(),
      metrics_routes(),
  };
}

}  // namespace allot::web
