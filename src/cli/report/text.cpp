#include "cli/report/text.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/timestamp.h"
#include "cli/terminal.h"
#include "model/job_facts.h"

namespace allot::cli::report {
namespace {

using Part = pb::WorkReport;
using Cells = std::vector<std::string>;

constexpr double kBarLength = 40;

// Amounts are shown in the largest unit of which the whole has ten for each part.
class Unit {
 public:
  explicit Unit(const pb::WorkReport& report) {
    constexpr std::array<std::string_view, 3> kThings{"CPU", "GPU", "GiB"};
    constexpr std::array<std::string_view, 3> kTimes{"seconds", "minutes", "hours"};
    size_ = report.query().resource() == pb::WorkQuery::MEMORY ? 1024 : 1;
    std::size_t time = 0;
    for (; time + 1 < kTimes.size() && static_cast<double>(report.capacity()) >= 100 * 60 * size_; ++time)
      size_ *= 60;
    name_ = fmt::format("{}-{}", kThings[report.query().resource()], kTimes[time]);
  }

  const std::string& name() const { return name_; }
  std::string of(std::int64_t amount) const {
    return fmt::format("{:.1f}", static_cast<double>(amount) / size_);
  }

 private:
  std::string name_;
  double size_ = 1;
};

// Numbers are set to the right, and the first `texts` columns to the left.
std::string in_columns(const std::vector<Cells>& lines, std::size_t texts, bool ends_in_text) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const Cells& cells : lines) {
    for (std::size_t place = 0; place < cells.size(); ++place)
      widths[place] = std::max(widths[place], cells[place].size());
  }
  std::string text;
  for (const Cells& cells : lines) {
    for (std::size_t place = 0; place < cells.size(); ++place) {
      const bool is_text = place < texts || (ends_in_text && place + 1 == cells.size());
      text += is_text ? fmt::format("{:<{}}  ", cells[place], widths[place])
                      : fmt::format("{:>{}}  ", cells[place], widths[place]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

// Where nothing was measured, 0 would say that nothing was used.
bool is_unknown(const pb::WorkReport::Row& row, int part) {
  return part <= Part::IDLE && !work::efficiency_of(row) && row.parts(Part::UNKNOWN) > 0;
}

std::string wait_text(const pb::WorkReport::Waits& waits, int place) {
  if (waits.jobs() == 0) return "-";
  const Duration wait{waits.percentile_ms(place)};
  if (wait < std::chrono::minutes{1})
    return fmt::format("{:.2f}s", std::chrono::duration<double>(wait).count());
  return format_long_duration(std::chrono::round<std::chrono::seconds>(wait));
}

std::string or_none(const std::string& name) { return name.empty() ? "(none)" : printable(name); }

std::string parts_text(const pb::WorkReport& report, const Unit& unit) {
  const std::int64_t whole = work::sum_of(report.total());
  std::vector<Cells> lines;
  for (int part = 0; const work::PartName& name : work::kPartNames) {
    const std::int64_t amount = report.total().parts(part);
    const double share = static_cast<double>(amount) / static_cast<double>(whole);
    Cells cells{std::string(name.label), unit.of(amount), fmt::format("{:.1f}%", 100 * share),
                std::string(static_cast<std::size_t>(std::lround(share * kBarLength)), '#')};
    if (is_unknown(report.total(), part++)) cells = {cells[0], "unknown", "", ""};
    lines.push_back(std::move(cells));
  }
  lines.push_back({"Total", unit.of(whole), "100.0%", ""});
  std::string text = in_columns(lines, 1, true);
  if (report.oversubscribed() > 0)
    text += fmt::format("That is {} beyond the capacity, which jobs held at the same time.\n",
                        unit.of(report.oversubscribed()));
  return text;
}

std::string waits_text(const pb::WorkReport::Waits& waits) {
  if (waits.jobs() == 0) return "";
  return fmt::format("\nWaits of the {} that started: median {}, 90% {}, 99% {}, longest {}\n",
                     waits.jobs() == 1 ? "job" : fmt::format("{} jobs", waits.jobs()), wait_text(waits, 0),
                     wait_text(waits, 1), wait_text(waits, 2), wait_text(waits, 3));
}

std::string rows_text(const pb::WorkReport& report, const Unit& unit) {
  if (report.rows().empty() && !report.has_others()) return "";
  const auto names = [&](std::string account, std::string user) {
    Cells cells;
    if (report.query().by_account()) cells.push_back(std::move(account));
    if (report.query().by_user()) cells.push_back(std::move(user));
    return cells;
  };
  std::vector<Cells> lines{names("ACCOUNT", "USER")};
  const std::size_t texts = lines[0].size();
  lines[0].insert(lines[0].end(), {"JOBS", "HELD", "USED", "IDLE", "FAILED", "TIMEOUT", "PREEMPTED",
                                   "UNKNOWN", "WAIT_50%", "WAIT_90%"});
  const auto add = [&](const pb::WorkReport::Row& row, Cells cells) {
    cells.insert(cells.end(), {std::to_string(row.jobs()), unit.of(work::sum_of(row))});
    for (int part = 0; part < row.parts_size(); ++part)
      cells.push_back(is_unknown(row, part) ? "?" : unit.of(row.parts(part)));
    cells.insert(cells.end(), {wait_text(row.waits(), 0), wait_text(row.waits(), 1)});
    lines.push_back(std::move(cells));
  };
  for (const pb::WorkReport::Row& row : report.rows())
    add(row, names(or_none(row.account()), or_none(row.user())));
  if (report.has_others()) add(report.others(), names("(others)", "(others)"));
  return "\n" + in_columns(lines, texts, false);
}

std::string jobs_text(const pb::WorkReport& report, const Unit& unit) {
  if (report.wasteful_jobs().empty()) return "";
  std::vector<Cells> lines{{"JOB", "ACCOUNT", "USER", "STATE", "WASTED", "HELD", "NAME"}};
  for (const pb::WorkReport::Job& job : report.wasteful_jobs()) {
    lines.push_back({job.id(), or_none(job.account()), or_none(job.user()),
                     std::string(model::state_name(job.state())), unit.of(job.wasted()), unit.of(job.held()),
                     printable(job.name())});
  }
  return "\nThe jobs that left most idle, or lost most:\n" + in_columns(lines, 4, true);
}

}  // namespace

std::string describe(const work::Report& report) {
  const pb::WorkReport& work = report.work;
  const Unit unit(work);
  const std::string title = fmt::format("Cluster {}, from {} to {}", printable(report.cluster),
                                        format_timestamp(from_ms(work.query().from_ms())),
                                        format_timestamp(from_ms(work.query().until_ms())));
  if (work::sum_of(work.total()) == 0) return fmt::format("{}, had no {}.\n", title, unit.name());
  return fmt::format("{}, in {}\n\n", title, unit.name()) + parts_text(work, unit) +
         waits_text(work.total().waits()) + rows_text(work, unit) + jobs_text(work, unit);
}

}  // namespace allot::cli::report
