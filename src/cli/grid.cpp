#include "cli/grid.h"

#include <cstdlib>

#include "base/text.h"
#include "cli/terminal.h"

namespace allot::cli {

void Grid::append_cell(std::string& text, std::string value, int width, Overflow overflow,
                       bool is_last) const {
  value = printable(std::move(value));
  if (parsable != Parsable::no) {
    text += value;
    if (!is_last || parsable == Parsable::closed) text += delimiter;
  } else {
    const auto room = static_cast<std::size_t>(std::abs(width));
    if (value.size() > room && room > 0 && overflow != Overflow::spill) {
      value.resize(room);
      if (overflow == Overflow::plus_sign) value.back() = '+';
    }
    if (value.size() < room) value.insert(width < 0 ? value.size() : 0, room - value.size(), ' ');
    text.append(value).append(" ");
  }
  if (is_last) text += '\n';
}

std::string Grid::heading(std::span<const Heading> headings) const {
  std::string text;
  for (const Heading& each : headings)
    append_cell(text, std::string(each.text), each.width, Overflow::cut, &each == &headings.back());
  if (parsable != Parsable::no) return text;
  for (const Heading& each : headings) {
    const std::size_t length =
        each.width == 0 ? each.text.size() : static_cast<std::size_t>(std::abs(each.width));
    append_cell(text, std::string(length, '-'), each.width, Overflow::cut, &each == &headings.back());
  }
  return text;
}

std::optional<ColumnRequest> read_column(std::string_view request) {
  const std::size_t sign = request.find('%');
  if (sign == std::string_view::npos) return ColumnRequest{request};
  const auto width = parse_number<int>(request.substr(sign + 1));
  if (!width || *width < -kWidestColumn || *width > kWidestColumn) return std::nullopt;
  return ColumnRequest{request.substr(0, sign), width};
}

std::string list_across(std::span<const std::string_view> names, std::size_t width) {
  constexpr std::size_t kAcross = 4;
  std::string text;
  std::size_t count = 0;
  for (const std::string_view name : names) {
    ++count;
    text += fmt::format("{:<{}}{}", name, width, count % kAcross == 0 || count == names.size() ? '\n' : ' ');
  }
  return text;
}

}  // namespace allot::cli
