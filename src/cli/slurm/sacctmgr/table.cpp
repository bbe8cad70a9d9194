#include "cli/slurm/sacctmgr/table.h"

#include "base/text.h"

namespace allot::cli::sacctmgr {

Result<std::vector<ColumnRequest>> read_format(std::string_view format) {
  std::vector<ColumnRequest> requests;
  for (const std::string_view item : split_list(format)) {
    const auto request = read_column(item);
    if (!request) return fail("Unknown field '{}': a width is a number up to {}", item, kWidestColumn);
    requests.push_back(*request);
  }
  if (requests.empty()) return fail("format= needs the name of a field");
  return requests;
}

void print_heading(Session& session, const std::vector<Cell>& cells) {
  if (session.modes.no_header) return;
  std::vector<Heading> headings;
  headings.reserve(cells.size());
  for (const Cell& cell : cells) headings.push_back({cell.text, cell.width});
  session.print(Grid{session.modes.parsable}.heading(headings));
}

// Text that is too long ends in `+`. A number is never cut.
void print_cells(Session& session, std::vector<Cell> cells) {
  const Grid grid{session.modes.parsable};
  std::string line;
  for (Cell& cell : cells) {
    const Overflow overflow = parse_number<std::uint64_t>(cell.text) ? Overflow::spill : Overflow::plus_sign;
    grid.append_cell(line, std::move(cell.text), cell.width, overflow, &cell == &cells.back());
  }
  session.print(line);
}

}  // namespace allot::cli::sacctmgr
