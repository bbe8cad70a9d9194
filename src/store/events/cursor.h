#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace allot::store {

// A place in the commit log. It names changes and not events, so it means the same to every controller.
struct EventCursor {
  std::uint64_t commit = 0;
  std::uint32_t changes = 0;  // How many of that commit's are behind it.
  std::uint64_t stamp = 0;    // The commit's time, which tells it from one of that number in another store.

  static Result<EventCursor> parse(std::string_view text);
  std::string to_string() const;
};

}  // namespace allot::store
