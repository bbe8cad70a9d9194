#include "cli/slurm/sreport/sheet.h"

#include <algorithm>

namespace allot::cli::sreport {

std::string Sheet::text(const Modes& modes) const {
  std::vector<Heading> headings;
  for (const Column& column : columns) {
    int width = column.width;
    for (const std::vector<std::string>& row : rows) {
      if (column.grows) width = std::max(width, static_cast<int>(row[headings.size()].size()));
    }
    headings.push_back({column.heading, width});
  }

  const Grid grid{modes.parsable};
  std::string text = modes.no_header ? "" : grid.heading(headings);
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      grid.append_cell(text, row[i], headings[i].width, Overflow::plus_sign, i + 1 == row.size());
  }
  return text;
}

}  // namespace allot::cli::sreport
