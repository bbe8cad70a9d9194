#pragma once

#include "web/route.h"

namespace allot::web {

inline constexpr Parameter kUpdateTime{"update_time", "Not needed: every answer is whole and current"};
inline constexpr Parameter kShowParameters[] = {
    kUpdateTime,
    {"flags", "ALL takes in hidden partitions, and FUTURE such nodes"},
};

struct ShowFlags {
  bool all = false;
  bool future = false;
};

Result<ShowFlags> read_show_flags(const Exchange& exchange);

}  // namespace allot::web
