#include "cli/slurm/sacctmgr/table.h"

#include "base/text.h"
#include "cli/terminal.h"

namespace allot::cli::sacctmgr {
namespace {

constexpr int kWidestCell = 65'535;

std::size_t room_in(const Cell& cell) {
  return cell.width == 0 ? cell.text.size() : static_cast<std::size_t>(std::abs(cell.width));
}

void print_line(Session& session, const std::vector<Cell>& cells) {
  std::string line;
  for (const auto& [text, width] : cells) {
    if (session.modes.delimiting != Delimiting::columns) {
      line.append(text).append("|");
    } else {
      const auto room = static_cast<std::size_t>(std::abs(width));
      const std::string padding(room - std::min(room, text.size()), ' ');
      line.append(width < 0 ? text : padding).append(width < 0 ? padding : text).append(" ");
    }
  }
  if (session.modes.delimiting == Delimiting::open) line.pop_back();
  session.print(line + '\n');
}

}  // namespace

Result<std::vector<ColumnRequest>> read_format(std::string_view format) {
  std::vector<ColumnRequest> requests;
  for (const std::string_view item : split_list(format)) {
    ColumnRequest& request = requests.emplace_back(ColumnRequest{item.substr(0, item.find('%'))});
    if (request.name.size() == item.size()) continue;
    request.width = parse_number<int>(item.substr(request.name.size() + 1));
    if (!request.width || *request.width < -kWidestCell || *request.width > kWidestCell)
      return fail("Unknown field '{}': a width is a number up to {}", item, kWidestCell);
  }
  if (requests.empty()) return fail("format= needs the name of a field");
  return requests;
}

void print_heading(Session& session, std::vector<Cell> cells) {
  if (session.modes.no_header) return;
  if (session.modes.delimiting != Delimiting::columns) return print_line(session, cells);
  for (Cell& cell : cells) cell.text.resize(std::min(cell.text.size(), room_in(cell)));
  print_line(session, cells);
  for (Cell& cell : cells) cell.text.assign(room_in(cell), '-');
  print_line(session, cells);
}

// Text that is too long ends in `+`. A number is never cut.
void print_cells(Session& session, std::vector<Cell> cells) {
  for (Cell& cell : cells) {
    cell.text = printable(std::move(cell.text));
    const bool is_cut = session.modes.delimiting == Delimiting::columns && cell.text.size() > room_in(cell);
    if (is_cut && !parse_number<std::uint64_t>(cell.text))
      cell.text.replace(room_in(cell) - 1, std::string::npos, "+");
  }
  print_line(session, cells);
}

}  // namespace allot::cli::sacctmgr
