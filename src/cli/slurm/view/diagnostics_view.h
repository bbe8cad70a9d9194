#pragma once

#include <cstdint>
#include <string_view>

// The controller's counters as sdiag presents them.
namespace allot::cli::view {

// Of the request whose body has that number.
std::string_view request_kind_name(std::uint32_t field);

constexpr std::uint64_t micros(std::uint64_t nanos) { return (nanos + 500) / 1000; }
constexpr std::uint64_t mean(std::uint64_t total, std::uint64_t count) {
  return count == 0 ? 0 : total / count;
}

}  // namespace allot::cli::view
