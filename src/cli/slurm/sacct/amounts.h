#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// How sacct writes sizes and CPU times.
namespace allot::cli::sacct {

enum class Unit : std::uint8_t { one, kilo, mega, giga, tera, peta };

// K, M, G, T or P.
std::optional<Unit> parse_unit(std::string_view text);

struct Scaling {
  std::optional<Unit> forced;  // --units
  bool convert = true;         // Not --noconvert.
};

// 200M, 1.50G or 3212K: in the largest unit of which it is a whole number of halves, unless told otherwise.
std::string scaled(std::uint64_t count, Unit unit, Scaling scaling);

// 00:01.250 under an hour, and 01:02:03 from then on or with no fraction.
std::string cpu_time_text(std::uint64_t microseconds);

}  // namespace allot::cli::sacct
