#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

// What passes between a script and a job, in Slurm's conventions.
namespace allot::filter {

using Nil = std::monostate;
using Words = std::vector<std::string>;  // A script counts them from 0.
using Value = std::variant<Nil, bool, std::int64_t, double, std::string, Words>;
using Record = std::vector<std::pair<std::string_view, Value>>;

// A number that is not set has one of these values, by its width.
inline constexpr std::int64_t kNoValue16 = 0xFFFE;
inline constexpr std::int64_t kNoValue = 0xFFFF'FFFE;
inline constexpr double kNoValue64 = 0x1p64;

inline constexpr std::int64_t kInfinite = 0xFFFF'FFFF;
inline constexpr std::int64_t kNiceOffset = 0x8000'0000;
inline constexpr double kMemoryPerCpu = 0x1p63;  // Added to pn_min_memory if that is for each CPU.

inline Value number(std::integral auto count) { return static_cast<std::int64_t>(count); }
inline Value text_or_nil(const std::string& text) { return text.empty() ? Value{} : Value{text}; }

}  // namespace allot::filter
