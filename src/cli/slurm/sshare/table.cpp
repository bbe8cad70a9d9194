#include "cli/slurm/sshare/table.h"

#include <algorithm>

#include "base/text.h"
#include "cli/terminal.h"

namespace allot::cli::sshare {
namespace {

constexpr int kWidestColumn = 65'535;

enum class Overflow { cut, plus_sign, spill };

std::string fitted(std::string value, int width, Overflow overflow) {
  const auto room = static_cast<std::size_t>(std::abs(width));
  if (value.size() > room && room > 0 && overflow != Overflow::spill) {
    value.resize(room);
    if (overflow == Overflow::plus_sign) value.back() = '+';
  }
  if (value.size() < room) value.insert(width < 0 ? value.size() : 0, room - value.size(), ' ');
  return value;
}

}  // namespace

Result<std::vector<Column>> choose_columns(std::string_view format) {
  std::vector<Column> chosen;
  for (const std::string_view request : split_list(format)) {
    const std::string_view name = request.substr(0, request.find('%'));
    const auto found = std::ranges::find_if(
        columns(), [&](const Column& column) { return starts_with_any_case(column.name, name); });
    if (name.empty() || found == columns().end())
      return fail("Invalid field requested: \"{}\"; --helpformat lists them", printable(std::string(name)));
    chosen.push_back(*found);
    if (name.size() == request.size()) continue;
    const auto width = parse_number<int>(request.substr(name.size() + 1));
    if (!width || *width < -kWidestColumn || *width > kWidestColumn)
      return fail("Invalid field requested: \"{}\"; a width is a number up to {}", name, kWidestColumn);
    chosen.back().width = *width;
  }
  return chosen;
}

void print_table(std::span<const Column> chosen, std::span<const Line> lines, Parsable parsable,
                 bool heading) {
  const auto print_row = [&](const auto& text_of, bool is_heading) {
    std::string text;
    for (const Column& column : chosen) {
      const Overflow overflow = is_heading                          ? Overflow::cut
                                : column.content == Content::number ? Overflow::spill
                                                                    : Overflow::plus_sign;
      text += parsable == Parsable::no ? fitted(text_of(column), column.width, overflow) + " "
                                       : text_of(column) + "|";
    }
    if (parsable == Parsable::open) text.pop_back();
    print(text + "\n");
  };
  const auto rule = [](const Column& column) {
    return std::string(std::max(column.name.size(), static_cast<std::size_t>(std::abs(column.width))), '-');
  };
  if (heading) print_row([](const Column& column) { return std::string(column.name); }, true);
  if (heading && parsable == Parsable::no) print_row(rule, true);
  for (const Line& line : lines)
    print_row([&](const Column& column) { return printable(column.text(line)); }, false);
}

std::string list_fields() {
  constexpr std::size_t kAcross = 4;
  std::string text;
  std::size_t count = 0;
  for (const Column& column : columns()) {
    ++count;
    text +=
        fmt::format("{:<17}{}", column.name, count % kAcross == 0 || count == columns().size() ? '\n' : ' ');
  }
  return text;
}

}  // namespace allot::cli::sshare
