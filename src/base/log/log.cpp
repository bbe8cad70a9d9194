#include "base/log.h"

#include <cctype>
#include <memory>
#include <string>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace allot::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("allot", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("[%Y-%m-%dT%H:%M:%S.%e] %l: %v");
    return made;
  }();
  return instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  switch (level) {
    case Level::debug: return spdlog::level::debug;
    case Level::info: return spdlog::level::info;
    case Level::warning: return spdlog::level::warn;
    case Level::error: break;
  }
  return spdlog::level::err;
}

// Users and nodes choose some of the words. Those must neither pass for a line of their own nor drive a
// terminal.
std::string harmless(std::string_view message) {
  std::string text;
  for (const char letter : message) {
    if (letter == '\n') {
      text += "\n  ";
    } else if (std::iscntrl(static_cast<unsigned char>(letter)) != 0 && letter != '\t') {
      text += fmt::format("\\x{:02x}", static_cast<int>(letter));
    } else {
      text += letter;
    }
  }
  return text;
}

}  // namespace

void set_level(Level level) { logger().set_level(to_spdlog(level)); }

bool enabled(Level level) { return logger().should_log(to_spdlog(level)); }

void write(Level level, std::string_view message) { logger().log(to_spdlog(level), harmless(message)); }

}  // namespace allot::log
