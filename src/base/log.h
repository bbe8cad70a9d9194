#pragma once

#include <string_view>
#include <utility>

#include <fmt/core.h>

// The daemons' log, on standard error. Link allot_log; commands and allot-step do not.
namespace allot::log {

enum class Level { debug, info, warning, error };

void set_level(Level level);
bool enabled(Level level);
void write(Level level, std::string_view message);

template <Level kLevel>
struct Writer {
  template <typename... Args>
  void operator()(fmt::format_string<Args...> format, Args&&... args) const {
    if (enabled(kLevel)) write(kLevel, fmt::format(format, std::forward<Args>(args)...));
  }
};

inline constexpr Writer<Level::debug> debug;
inline constexpr Writer<Level::info> info;
inline constexpr Writer<Level::warning> warning;
inline constexpr Writer<Level::error> error;

}  // namespace allot::log
