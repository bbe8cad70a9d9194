#include "base/time.h"

#include <array>

#include <fmt/core.h>

#include "base/text.h"

namespace allot {
namespace {

constexpr std::int64_t kMinute = 60;
constexpr std::int64_t kHour = 60 * kMinute;
constexpr std::int64_t kDay = 24 * kHour;

}  // namespace

Time wall_clock() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

std::optional<std::chrono::seconds> parse_duration(std::string_view text) {
  std::int64_t total = 0;
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  if (has_days) {
    const auto days = parse_number<std::uint32_t>(text.substr(0, dash));
    if (!days) return std::nullopt;
    total = *days * kDay;
    text.remove_prefix(dash + 1);
  }
  constexpr std::array kUnits{kHour, kMinute, std::int64_t{1}};
  const std::vector<std::string_view> fields = split(text, ':');
  if (fields.size() > kUnits.size()) return std::nullopt;
  std::size_t unit = has_days || fields.size() == kUnits.size() ? 0 : 1;
  for (const std::string_view field : fields) {
    const auto count = parse_number<std::uint32_t>(field);
    if (!count) return std::nullopt;
    total += *count * kUnits.at(unit++);
  }
  return std::chrono::seconds{total};
}

std::optional<std::uint32_t> parse_time_limit(std::string_view text) {
  if (text == "-1" || equals_any_case(text, "unlimited") || equals_any_case(text, "infinite"))
    return kUnlimited;
  const auto duration = parse_duration(text);
  if (!duration) return std::nullopt;
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(*duration).count();
  if (minutes >= kUnlimited) return std::nullopt;
  return static_cast<std::uint32_t>(minutes);
}

std::string format_short_duration(std::chrono::seconds duration) {
  const std::int64_t total = duration.count();
  if (total >= kDay) return format_long_duration(duration);
  if (total >= kHour)
    return fmt::format("{}:{:02}:{:02}", total / kHour, total % kHour / kMinute, total % kMinute);
  return fmt::format("{}:{:02}", total / kMinute, total % kMinute);
}

std::string format_long_duration(std::chrono::seconds duration) {
  const std::int64_t total = duration.count();
  const std::string clock =
      fmt::format("{:02}:{:02}:{:02}", total % kDay / kHour, total % kHour / kMinute, total % kMinute);
  return total >= kDay ? fmt::format("{}-{}", total / kDay, clock) : clock;
}

}  // namespace allot
