#pragma once

#include <cstdint>

namespace allot::model {

// Under priority/basic: one below the submission before.
std::uint32_t basic_priority(std::uint64_t rank, std::int32_t nice);

}  // namespace allot::model
