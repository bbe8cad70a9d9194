#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace allot {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

inline constexpr Time kNever = Time::max();

constexpr Time from_ms(std::int64_t ms) { return Time{Duration{ms}}; }
constexpr std::int64_t to_ms(Time time) { return time.time_since_epoch().count(); }
constexpr std::chrono::seconds whole_seconds(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
}

// The wall clock. `core` and `sched` are given the time instead.
Time wall_clock();

// Time limits are whole minutes, and this one is no limit.
inline constexpr std::uint32_t kUnlimited = UINT32_MAX;

// M, M:S, H:M:S, D-H, D-H:M or D-H:M:S.
std::optional<std::chrono::seconds> parse_duration(std::string_view text);

// A duration in minutes, rounded up, or kUnlimited for UNLIMITED, INFINITE and -1.
std::optional<std::uint32_t> parse_time_limit(std::string_view text);

// 5:00, 1:30:00 and 1-12:00:00, as squeue and sinfo print.
std::string format_short_duration(std::chrono::seconds duration);

// 00:05:00 and 1-12:00:00, as scontrol and sacct print.
std::string format_long_duration(std::chrono::seconds duration);

}  // namespace allot
