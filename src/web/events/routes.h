#pragma once

#include "web/route.h"

namespace allot::web {

Routes event_routes();

}  // namespace allot::web
