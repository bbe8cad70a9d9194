#pragma once

#include <cstdint>
#include <string_view>

namespace allot::model {

// How many jobs and ranges of tasks a list such as `7,12_[1-5,10-90:2]` comes to, without expanding it. Each
// index of a range with a step counts. What is malformed is left for the parser to refuse.
std::uint64_t count_ranges(std::string_view list);

}  // namespace allot::model
