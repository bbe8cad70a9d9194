#pragma once

#include <cstdint>
#include <string_view>

namespace allot {

inline constexpr std::string_view kVersion = "0.1.0";
inline constexpr std::string_view kSlurmVersion = "26.05.0";  // The release whose manual we follow.
inline constexpr std::uint32_t kProtocolVersion = 1;

}  // namespace allot
