#include "emulator/script.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/text.h"

namespace allot::emulator {
namespace {

constexpr std::string_view kBlanks = " \t\r";
constexpr std::pair<char, double> kSecondsIn[] = {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86'400}};

// Takes from the text all that comes before one of `ends`.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

// Empty at the end of the line, or at a comment.
std::string_view take_word(std::string_view& line) {
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(kBlanks)));
  return line.starts_with('#') ? std::string_view() : take_until(line, kBlanks);
}

std::optional<double> seconds_of(std::string_view word) {
  double unit = 1;
  for (const auto& [suffix, seconds] : kSecondsIn) {
    if (!word.ends_with(suffix)) continue;
    word.remove_suffix(1);
    unit = seconds;
    break;
  }
  const auto number = parse_number<double>(word);
  return number && *number >= 0 ? std::optional(*number * unit) : std::nullopt;
}

std::optional<double> seconds_slept(std::string_view command, std::string_view arguments) {
  if (command == "exec") command = take_word(arguments);
  if (command != "sleep" && !command.ends_with("/sleep")) return std::nullopt;
  double total = 0;
  for (std::string_view word = take_word(arguments); !word.empty(); word = take_word(arguments)) {
    const auto seconds = seconds_of(word);
    if (!seconds) return std::nullopt;
    total += *seconds;
  }
  return total;
}

}  // namespace

Duration run_time_of(std::string_view script) {
  std::optional<double> seconds;
  while (!script.empty()) {
    std::string_view line = script.substr(0, script.find('\n'));
    script.remove_prefix(std::min(script.size(), line.size() + 1));
    const std::string_view command = take_word(line);
    if (command.empty()) continue;
    if (seconds) return {};
    seconds = seconds_slept(command, line);
    if (!seconds) return {};
  }
  return Duration{std::llround(std::min(seconds.value_or(0) * 1000, static_cast<double>(kForEver.count())))};
}

}  // namespace allot::emulator
