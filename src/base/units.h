#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace allot {

struct Mebibytes {
  std::uint64_t count = 0;

  auto operator<=>(const Mebibytes&) const = default;
  Mebibytes& operator+=(Mebibytes other) { return *this = {count + other.count}; }
  Mebibytes& operator-=(Mebibytes other) { return *this = {count - other.count}; }
  friend Mebibytes operator+(Mebibytes a, Mebibytes b) { return a += b; }
  friend Mebibytes operator-(Mebibytes a, Mebibytes b) { return a -= b; }
  friend Mebibytes operator*(Mebibytes a, std::uint64_t times) { return {a.count * times}; }
};

// A whole number with an optional K, M, G or T, and B after that, in any letter case. No unit means M.
std::optional<Mebibytes> parse_memory(std::string_view text);

// A whole number with an optional K, M, G or T, each 1024 times the last.
std::optional<std::uint64_t> parse_count(std::string_view text);

// In the largest unit that divides it exactly: 500M, 1536M, 2G.
std::string format_memory(Mebibytes size);

}  // namespace allot
