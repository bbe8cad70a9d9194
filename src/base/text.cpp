#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

namespace allot {
namespace {

// Debian builds Abseil with a string_view of its own.
absl::string_view to_absl(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

bool equals_any_case(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(to_absl(a), to_absl(b));
}

bool starts_with_any_case(std::string_view text, std::string_view prefix) {
  return absl::StartsWithIgnoreCase(to_absl(text), to_absl(prefix));
}

std::string to_lower(std::string_view text) { return absl::AsciiStrToLower(to_absl(text)); }

std::string to_upper(std::string_view text) { return absl::AsciiStrToUpper(to_absl(text)); }

std::string_view trim(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace(to_absl(text));
  return {trimmed.data(), trimmed.size()};
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\ufeff";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    pieces.push_back(text.substr(0, end));
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items = split(text, ',');
  for (std::string_view& item : items) item = trim(item);
  std::erase(items, "");
  return items;
}

std::optional<bool> parse_yes_no(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "yes" || word == "true" || word == "on" || word == "up" || word == "1") return true;
  if (word == "no" || word == "false" || word == "off" || word == "down" || word == "0") return false;
  return std::nullopt;
}

}  // namespace allot
