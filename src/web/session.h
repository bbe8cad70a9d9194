#pragma once

#include "web/route.h"

namespace allot::web {

// How a browser signs in and out.
Routes session_routes();

}  // namespace allot::web
