#include "base/units.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace allot {
namespace {

constexpr std::string_view kPrefixes = "KMGTP";

// Small enough that a sum over every node of a cluster cannot overflow.
constexpr std::uint64_t kLargestAmount = std::uint64_t{1} << 44;

struct Scaled {
  std::uint64_t count;
  std::optional<unsigned> power;  // Of 1024, counting K as 1.
};

std::optional<Scaled> parse_scaled(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = parse_number<std::uint64_t>(text.substr(0, digits));
  if (!count) return std::nullopt;
  const std::string unit = to_upper(text.substr(digits));
  if (unit.empty()) return Scaled{*count, std::nullopt};
  const std::size_t prefix = kPrefixes.find(unit[0]);
  const std::string_view rest = std::string_view(unit).substr(1);
  if (prefix == std::string_view::npos || !(rest.empty() || rest == "B" || rest == "IB")) return std::nullopt;
  return Scaled{*count, prefix + 1};
}

std::optional<std::uint64_t> scale_up(std::uint64_t count, unsigned power) {
  if (count > kLargestAmount >> (10 * power)) return std::nullopt;
  return count << (10 * power);
}

}  // namespace

std::optional<Mebibytes> parse_memory(std::string_view text) {
  const auto scaled = parse_scaled(text);
  if (!scaled) return std::nullopt;
  const unsigned power = scaled->power.value_or(2);
  const auto count = scale_up(scaled->count, power == 1 ? 0 : power - 2);
  if (!count) return std::nullopt;
  return Mebibytes{power == 1 ? (*count + 1023) / 1024 : *count};
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  const auto scaled = parse_scaled(text);
  return scaled ? scale_up(scaled->count, scaled->power.value_or(0)) : std::nullopt;
}

std::string format_memory(Mebibytes size) {
  if (size.count == 0) return "0";
  std::size_t prefix = 1;
  for (; size.count % 1024 == 0 && prefix + 1 < kPrefixes.size(); ++prefix) size.count /= 1024;
  return fmt::format("{}{}", size.count, kPrefixes[prefix]);
}

}  // namespace allot
