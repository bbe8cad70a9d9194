#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Looking into messages from anyone before they are parsed, since two bytes can make the parser allocate
// hundreds.
namespace allot::agent {

// Ends, specs, programs and their arguments together.
inline constexpr std::size_t kMostOpeningFields = 500'000;

// Whether a Downward is well formed, as far as it was looked into, and within that limit.
bool is_safe_to_parse(std::string_view downward);

// What a Grant gives as its epoch.
std::uint64_t skim_epoch(std::string_view grant);

}  // namespace allot::agent
