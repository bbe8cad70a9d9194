#pragma once

#include <vector>

#include "web/route.h"

namespace allot::web {

// All that the controller serves. Where two routes fit a request, the first is taken.
std::vector<Routes> every_route();

}  // namespace allot::web
