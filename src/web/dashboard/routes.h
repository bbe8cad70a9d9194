#pragma once

#include "web/route.h"

namespace allot::web {

// The dashboard's files, and the answers that are shaped for its pages.
Routes dashboard_routes();

}  // namespace allot::web
