// RFC 4180. Every text goes through csv_text().

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/text.h"
#include "model/job_facts.h"
#include "work/report.h"

namespace allot::work {
namespace {

// The last four are the full-width forms, which some spreadsheets take for the same.
constexpr std::string_view kFormulaSigns[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};

std::string csv_line(const std::vector<std::string>& cells) { return join(cells) + "\r\n"; }

std::string parts_line(std::string_view kind, const pb::WorkReport::Row& row, std::string_view unit) {
  std::vector<std::string> cells{std::string(kind), csv_text(row.account()), csv_text(row.user()),
                                 std::to_string(row.jobs()), std::string(unit)};
  for (int part = 0; part < std::ssize(kPartNames); ++part)
    cells.push_back(part < row.parts_size() ? std::to_string(row.parts(part)) : "");
  const auto& waits = row.waits().percentile_ms();
  for (int place = 0; place < std::ssize(kPercentileNames); ++place)
    cells.push_back(waits.empty() ? "" : fmt::format("{}.{:03}", waits[place] / 1000, waits[place] % 1000));
  return csv_line(cells);
}

std::string parts_table(const pb::WorkReport& report, std::string_view unit) {
  std::vector<std::string> heading{"row", "account", "user", "jobs", "unit"};
  for (const PartName& part : kPartNames) heading.emplace_back(part.key);
  for (const std::string_view name : kPercentileNames) heading.push_back(fmt::format("wait_{}", name));
  std::string text = csv_line(heading);
  for (const pb::WorkReport::Row& row : report.rows()) text += parts_line("group", row, unit);
  if (report.has_others()) text += parts_line("others", report.others(), unit);
  return text + parts_line("total", report.total(), unit);
}

std::string jobs_table(const pb::WorkReport& report, std::string_view unit) {
  std::string text = csv_line({"id", "name", "account", "user", "state", "part", "unit", "wasted", "held"});
  for (const pb::WorkReport::Job& job : report.wasteful_jobs()) {
    text += csv_line({csv_text(job.id()), csv_text(job.name()), csv_text(job.account()), csv_text(job.user()),
                      std::string(model::state_name(job.state())), std::string(kPartNames[job.part()].key),
                      std::string(unit), std::to_string(job.wasted()), std::to_string(job.held())});
  }
  return text;
}

}  // namespace

// A spreadsheet that cuts at semicolons, or that ignores quotes, begins a cell in the middle of ours.
std::string csv_text(std::string_view text) {
  std::string cell = "\"";
  for (bool may_begin_cell = true; !text.empty(); text.remove_prefix(1)) {
    const char next = text.front();
    const auto is_next = [&](std::string_view sign) { return text.starts_with(sign); };
    if (may_begin_cell && std::ranges::any_of(kFormulaSigns, is_next)) cell += '\'';
    if (std::iscntrl(static_cast<unsigned char>(next)) != 0) {
      cell += fmt::format("\\x{:02x}", static_cast<unsigned char>(next));
    } else {
      cell.append(next == '"' ? 2 : 1, next);
    }
    may_begin_cell = next == ',' || next == ';' || (may_begin_cell && (next == ' ' || next == '"'));
  }
  return cell + '"';
}

std::string to_csv(const Report& report, CsvTable table) {
  const std::string_view unit = kResourceNames[report.work.query().resource()].unit;
  return table == CsvTable::parts ? parts_table(report.work, unit) : jobs_table(report.work, unit);
}

}  // namespace allot::work
