#include "cli/slurm/sacct/amounts.h"

#include <cmath>

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"

namespace allot::cli::sacct {
namespace {

constexpr std::string_view kUnitLetters = "KMGTP";
constexpr std::uint64_t kUnitStep = 1024;

}  // namespace

std::optional<Unit> parse_unit(std::string_view text) {
  const std::size_t place = text.empty() ? std::string_view::npos : kUnitLetters.find(to_upper(text)[0]);
  if (place == std::string_view::npos) return std::nullopt;
  return static_cast<Unit>(place + 1);
}

std::string scaled(std::uint64_t count, Unit unit, Scaling scaling) {
  if (count == 0) return "0";
  Unit shown = scaling.forced.value_or(unit);
  if (!scaling.forced && scaling.convert) {
    for (std::uint64_t rest = count; shown < Unit::peta && rest >= kUnitStep && rest % (kUnitStep / 2) == 0;
         rest /= kUnitStep) {
      shown = static_cast<Unit>(static_cast<int>(shown) + 1);
      if (rest % kUnitStep != 0) break;
    }
  }
  const double value =
      std::ldexp(static_cast<double>(count), 10 * (static_cast<int>(unit) - static_cast<int>(shown)));
  const std::string_view letter =
      shown == Unit::one ? "" : kUnitLetters.substr(static_cast<std::size_t>(shown) - 1, 1);
  return fmt::format("{:.{}f}{}", value, value == std::floor(value) ? 0 : 2, letter);
}

std::string cpu_time_text(std::uint64_t microseconds) {
  const std::uint64_t ms = microseconds / 1000;
  const std::uint64_t seconds = ms / 1000;
  if (microseconds % 1'000'000 == 0 || seconds >= 3600)
    return format_long_duration(std::chrono::seconds{seconds});
  return fmt::format("{:02}:{:02}.{:03}", seconds / 60, seconds % 60, ms % 1000);
}

}  // namespace allot::cli::sacct
