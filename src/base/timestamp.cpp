#include "base/timestamp.h"

#include <array>
#include <cstdlib>
#include <ctime>

#include "base/text.h"

namespace allot {
namespace {

std::tm local_calendar(Time time) {
  const std::time_t seconds = whole_seconds(time).count();
  std::tm calendar{};
  localtime_r(&seconds, &calendar);
  return calendar;
}

Time from_calendar(std::tm calendar) {
  calendar.tm_isdst = -1;
  return Time{std::chrono::seconds{std::mktime(&calendar)}};
}

std::string format_calendar(const char* format, const std::tm& calendar) {
  std::array<char, 256> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &calendar)};
}

// `+90`, `-2 hours`: seconds unless a unit, or the start of one, follows.
std::optional<Duration> parse_offset(std::string_view text) {
  using namespace std::chrono_literals;
  constexpr std::array<std::pair<std::string_view, Duration>, 5> kUnits{
      {{"seconds", 1s}, {"minutes", 1min}, {"hours", 1h}, {"days", 24h}, {"weeks", 7 * 24h}}};
  text = trim(text);
  if (text.empty()) return 0s;
  if (text[0] != '+' && text[0] != '-') return std::nullopt;
  const int sign = text[0] == '-' ? -1 : 1;
  text = trim(text.substr(1));
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = parse_number<std::uint32_t>(text.substr(0, digits));
  if (!count) return std::nullopt;
  for (const auto& [name, unit] : kUnits) {
    if (name.starts_with(trim(text.substr(digits)))) return sign * (*count * unit);
  }
  return std::nullopt;
}

// Takes the first of `formats` that matches the start of `text`, and moves past it.
bool take_format(std::string& text, std::initializer_list<const char*> formats, std::tm& calendar) {
  for (const char* format : formats) {
    std::tm tried = calendar;
    const char* rest = strptime(text.c_str(), format, &tried);
    if (rest == nullptr || (*rest != '\0' && *rest != 't' && *rest != '-' && *rest != ' ')) continue;
    calendar = tried;
    text = *rest == '\0' ? rest : rest + 1;
    return true;
  }
  return false;
}

bool take_word(std::string& text, std::string_view word) {
  if (!text.starts_with(word)) return false;
  text = trim(std::string_view(text).substr(word.size()));
  return true;
}

bool take_time_of_day(std::string& text, std::tm& calendar) {
  constexpr std::array<std::pair<std::string_view, int>, 5> kNamedHours{
      {{"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}}};
  for (const auto& [name, hour] : kNamedHours) {
    if (!take_word(text, name)) continue;
    calendar.tm_hour = hour;
    return true;
  }
  return take_format(text, {"%I:%M:%S %p", "%I:%M %p", "%I %p", "%H:%M:%S", "%H:%M"}, calendar);
}

bool is_real_date(const std::tm& calendar) {
  return (std::chrono::year{calendar.tm_year + 1900} / (calendar.tm_mon + 1) / calendar.tm_mday).ok();
}

}  // namespace

std::optional<Time> parse_timestamp(std::string_view typed, Time now, Leaning leaning) {
  std::string text = to_lower(trim(typed));
  if (take_word(text, "now")) {
    const auto offset = parse_offset(text);
    return offset ? std::optional(now + *offset) : std::nullopt;
  }
  std::tm calendar = local_calendar(now);
  const int today = calendar.tm_yday;
  calendar.tm_hour = calendar.tm_min = calendar.tm_sec = 0;
  bool has_time = take_time_of_day(text, calendar);
  const bool tomorrow = take_word(text, "tomorrow");
  const bool has_year =
      tomorrow || take_word(text, "today") ||
      take_format(text, {"%Y-%m-%d", "%m/%d/%y", "%m/%d/%Y", "%m.%d.%y", "%m%d%y"}, calendar);
  const bool has_date = has_year || take_format(text, {"%m/%d", "%m.%d", "%m%d"}, calendar);
  if (has_date && !has_time)
    has_time = take_time_of_day(text, calendar) || take_format(text, {"%H"}, calendar);
  if (!text.empty() || !(has_date || has_time) || !is_real_date(calendar)) return std::nullopt;

  if (tomorrow) ++calendar.tm_mday;
  const bool forwards = leaning == Leaning::future;
  if (!has_date && forwards && from_calendar(calendar) < now) ++calendar.tm_mday;
  if (has_date && !has_year && forwards && calendar.tm_yday < today) ++calendar.tm_year;
  if (has_date && !has_year && !forwards && calendar.tm_yday > today) --calendar.tm_year;
  return from_calendar(calendar);
}

std::chrono::seconds local_utc_offset(Time time) {
  return std::chrono::seconds{local_calendar(time).tm_gmtoff};
}

std::string format_iso_timestamp(Time time) { return format_calendar("%FT%T", local_calendar(time)); }

std::string format_timestamp(Time time) {
  const char* format = std::getenv("SLURM_TIME_FORMAT");
  if (format == nullptr || *format == '\0' || std::string_view(format) == "standard") {
    return format_iso_timestamp(time);
  }
  const std::tm calendar = local_calendar(time);
  if (std::string_view(format) != "relative") return format_calendar(format, calendar);

  const std::tm today = local_calendar(wall_clock());
  const int days = calendar.tm_yday - today.tm_yday;
  if (calendar.tm_year != today.tm_year) return format_calendar("%-d %b %Y", calendar);
  if (days == -1) return format_calendar("Ystday %H:%M", calendar);
  if (days == 0) return format_calendar("%H:%M:%S", calendar);
  if (days == 1) return format_calendar("Tomorr %H:%M", calendar);
  return format_calendar(days > 1 && days < 7 ? "%a %H:%M" : "%-d %b %H:%M", calendar);
}

}  // namespace allot
