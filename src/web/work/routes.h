#pragma once

#include "web/route.h"

namespace allot::web {

Routes work_routes();

}  // namespace allot::web
