#pragma once

#include <cstdint>
#include <optional>

#include "api/form.h"

namespace allot::api::requests {

inline constexpr std::size_t kMostListed = 10'000;  // Ids or names in one field.

// Milliseconds, from seconds since 1970 or from words such as `now+1hour`. Nothing for 0.
Result<std::optional<std::int64_t>> read_time(const In& in);

Result<std::int64_t> read_between(const In& in, std::int64_t least, std::int64_t most);
Result<> read_text(const In& in, std::string& text);

Result<> check_listed(std::size_t count);

}  // namespace allot::api::requests
