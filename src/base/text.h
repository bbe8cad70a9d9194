#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace allot {

bool equals_any_case(std::string_view a, std::string_view b);
bool starts_with_any_case(std::string_view text, std::string_view prefix);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
std::string_view trim(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);

// The pieces between separators, empty ones included. They point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

// The items of a comma-separated list, trimmed, without empty ones. They point into `text`.
std::vector<std::string_view> split_list(std::string_view text);

template <typename Range>
std::string join(const Range& pieces, std::string_view separator = ",") {
  std::string text;
  std::string_view before;
  for (const auto& piece : pieces) {
    text.append(before).append(piece);
    before = separator;
  }
  return text;
}

// The whole of `text` as a decimal number that fits in T.
template <typename T>
std::optional<T> parse_number(std::string_view text) {
  T value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

// yes, true, on, up and 1, or their opposites, in any letter case.
std::optional<bool> parse_yes_no(std::string_view text);

}  // namespace allot
