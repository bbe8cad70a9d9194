#pragma once

#include <cstdint>
#include <string_view>

namespace allot {

inline constexpr std::string_view kVersion = "0.1.0";
inline constexpr std::string_view kSlurmVersion = "26.05.0";  // The release whose manual we follow.

// Version 2 adds standby controllers, other clusters, and the renewal of certificates.
inline constexpr std::uint32_t kProtocolVersion = 2;
inline constexpr std::uint32_t kOldestProtocolVersion = 1;  // That a controller serves.
inline constexpr std::uint32_t kRouteVersion = 1;           // Of a step's route, from agent to agent.

constexpr bool is_served_version(std::uint32_t version) {
  return version >= kOldestProtocolVersion && version <= kProtocolVersion;
}

}  // namespace allot
