#include "sim/sacct_table.h"

#include <algorithm>
#include <span>

#include "base/text.h"

namespace allot::sim {
namespace {

struct SacctColumn {
  std::string_view name;
  SacctTable::Cell cell = nullptr;
  bool is_free_text = false;
};

constexpr SacctColumn kSacctColumns[] = {
    {"JobID", &SacctCells::id},
    {"JobIDRaw", &SacctCells::raw_id},
    {"User", &SacctCells::user},
    {"UID", &SacctCells::uid},
    {"Account", &SacctCells::account},
    {"QOS", &SacctCells::qos},
    {"Partition", &SacctCells::partition},
    {"State", &SacctCells::state},
    {"Submit", &SacctCells::submit},
    {"Eligible", &SacctCells::eligible},
    {"Start", &SacctCells::start},
    {"End", &SacctCells::end},
    {"Elapsed", &SacctCells::elapsed},
    {"ElapsedRaw", &SacctCells::elapsed_seconds},
    {"Timelimit", &SacctCells::time_limit},
    {"TimelimitRaw", &SacctCells::time_limit_minutes},
    {"ReqTRES", &SacctCells::requested_tres},
    {"AllocTRES", &SacctCells::allocated_tres},
    {"ReqCPUS", &SacctCells::requested_cpus},
    {"AllocCPUS", &SacctCells::allocated_cpus},
    {"NCPUS", &SacctCells::allocated_cpus},
    {"ReqNodes", &SacctCells::requested_nodes},
    {"AllocNodes", &SacctCells::allocated_nodes},
    {"NNodes", &SacctCells::allocated_nodes},
    {"ReqMem", &SacctCells::requested_memory},
    {"Constraints", &SacctCells::constraints, true},
    {"JobName", nullptr, true},
    {"Comment", nullptr, true},
    {"AdminComment", nullptr, true},
    {"Extra", nullptr, true},
    {"SubmitLine", nullptr, true},
    {"WorkDir", nullptr, true},
};

constexpr std::string_view kUnknownValues[] = {"Unknown", "None", "N/A", "INVALID", "Partition_Limit"};

bool is_unknown_value(std::string_view text) {
  return std::ranges::any_of(kUnknownValues, [&](auto word) { return equals_any_case(word, text); });
}

// What lies between the header's first two names.
std::string_view delimiter_in(std::string_view header) {
  const auto is_name = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; };
  const auto* const first = std::find_if_not(std::ranges::find_if(header, is_name), header.end(), is_name);
  const std::string_view between(first, std::find_if(first, header.end(), is_name));
  const std::size_t start = between.find_first_not_of("\" ");
  if (start == std::string_view::npos) return {};
  const std::string_view marks = between.substr(start, between.find_last_not_of("\" ") + 1 - start);
  const std::size_t usual = marks.find_first_of("|,;\t");  // Twice over, it encloses a column with no name.
  return usual == 0 && marks.find_first_not_of(marks[0]) == std::string_view::npos ? marks.substr(0, 1)
                                                                                   : marks;
}

// Takes `"a ""b"""` off the front of `text`.
std::string take_quoted(std::string_view& text) {
  std::string cell;
  while (text.starts_with('"')) {
    const std::size_t close = std::min(text.find('"', 1), text.size());
    cell += text.substr(1, close - 1);
    text.remove_prefix(std::min(close + 1, text.size()));
    if (text.starts_with('"')) cell += '"';
  }
  return cell;
}

}  // namespace

std::optional<SacctTable> SacctTable::from_header(std::string_view line) {
  SacctTable table;
  table.delimiter_ = delimiter_in(line);
  if (table.delimiter_.empty()) return std::nullopt;
  table.has_quotes_ = table.delimiter_ != "|" || line.find('"') != std::string_view::npos;
  table.names_ = table.cut(line);
  for (const std::string& name : table.names_) {
    const auto* const known = std::ranges::find_if(
        kSacctColumns, [&](const SacctColumn& column) { return equals_any_case(column.name, trim(name)); });
    const SacctColumn column = known == std::end(kSacctColumns) ? SacctColumn{} : *known;
    if (column.is_free_text) table.free_text_.push_back(table.cells_.size());
    table.cells_.push_back(column.cell);
  }
  // A title that quotes the command has the names too, but with the command before them.
  const bool is_header = std::ranges::count(table.cells_, nullptr) + 2 <= std::ssize(table.cells_) &&
                         table.names_[0].find("sacct ") == std::string::npos;
  return is_header ? std::optional(std::move(table)) : std::nullopt;
}

bool SacctTable::has(Cell cell) const { return std::ranges::count(cells_, cell) > 0; }

std::vector<std::string> SacctTable::cut(std::string_view line) const {
  std::vector<std::string> cells;
  while (true) {
    if (has_quotes_) line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    std::string& cell = cells.emplace_back(has_quotes_ ? take_quoted(line) : "");
    const std::size_t end = line.find(delimiter_);
    cell += line.substr(0, end);
    if (end == std::string_view::npos) return cells;
    line.remove_prefix(end + delimiter_.size());
  }
}

Result<std::optional<SacctCells>> SacctTable::read(std::string_view line) const {
  std::vector<std::string> texts = cut(line);
  if (texts == names_ || std::ranges::all_of(texts, [](const auto& text) { return trim(text).empty(); })) {
    return std::nullopt;
  }
  if (texts.size() > cells_.size() && free_text_.size() == 1) {  // sacct does not escape its delimiter.
    const auto parts = std::span(texts).subspan(free_text_[0], texts.size() - cells_.size() + 1);
    parts[0] = join(parts, delimiter_);
    const auto after = texts.begin() + static_cast<std::ptrdiff_t>(free_text_[0]) + 1;
    texts.erase(after, after + std::ssize(parts) - 1);
  }
  if (texts.size() != cells_.size()) {
    return fail("it has {} fields, and the header has {}{}", texts.size(), cells_.size(),
                texts.size() > cells_.size() ? "; export with a --delimiter that no field holds" : "");
  }
  SacctCells cells;
  for (std::size_t column = 0; column < cells_.size(); ++column) {
    const Cell cell = cells_[column];
    const std::string_view text = trim(texts[column]);
    const bool is_name = cell == &SacctCells::user || cell == &SacctCells::account ||
                         cell == &SacctCells::qos || cell == &SacctCells::partition;
    if (cell != nullptr && (is_name || !is_unknown_value(text))) cells.*cell = text;
  }
  return cells;
}

}  // namespace allot::sim
