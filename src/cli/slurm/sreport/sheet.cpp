#include "cli/slurm/sreport/sheet.h"

#include <algorithm>
#include <cstdlib>

#include "cli/terminal.h"

namespace allot::cli::sreport {
namespace {

std::string fitted(std::string value, int width, bool marks_cut) {
  const auto room = static_cast<std::size_t>(std::abs(width));
  if (room > 0 && value.size() > room) {
    value.resize(room);
    if (marks_cut) value.back() = '+';
  }
  if (value.size() < room) value.insert(width < 0 ? value.size() : 0, room - value.size(), ' ');
  return value;
}

}  // namespace

std::string Sheet::text(const Modes& modes) const {
  std::vector<int> widths;
  std::vector<std::string> headings, rules;
  for (const Column& column : columns) {
    int width = column.width;
    for (const std::vector<std::string>& row : rows) {
      if (column.grows) width = std::max(width, static_cast<int>(row[widths.size()].size()));
    }
    widths.push_back(width);
    headings.push_back(column.heading);
    rules.emplace_back(width == 0 ? column.heading.size() : static_cast<std::size_t>(std::abs(width)), '-');
  }

  std::string text;
  const auto add_line = [&](const std::vector<std::string>& cells, bool marks_cut) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (modes.parsable == Parsable::no) {
        text.append(fitted(printable(cells[i]), widths[i], marks_cut)).append(" ");
      } else {
        const bool is_open_end = modes.parsable == Parsable::open && i + 1 == cells.size();
        text.append(printable(cells[i])).append(is_open_end ? "" : "|");
      }
    }
    text += '\n';
  };
  if (!modes.no_header) add_line(headings, false);
  if (!modes.no_header && modes.parsable == Parsable::no) add_line(rules, false);
  for (const std::vector<std::string>& row : rows) add_line(row, true);
  return text;
}

}  // namespace allot::cli::sreport
