#include <algorithm>
#include <cmath>
#include <set>

#include "base/hostlist.h"
#include "cli/terminal.h"
#include "sim/measures.h"
#include "sim/report.h"

namespace allot::sim {
namespace {

using Groups = std::map<std::string, Figures> Summary::*;
using TextRow = std::vector<std::string>;

// In characters, which a byte that continues a UTF-8 sequence is not.
std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(
      text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }));
}

// The first column is set to the left, and the others to the right.
std::string align(const std::vector<TextRow>& rows) {
  std::vector<std::size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - width_of(row[i]), ' ');
      text += i == 0 ? row[i] + gap : fmt::format("  {}{}", gap, row[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string value_as_text(std::optional<double> value, Unit unit) {
  if (!value) return "-";
  switch (unit) {
    case Unit::seconds:
    case Unit::mean_seconds: return format_long_duration(Seconds{std::llround(*value)});
    case Unit::hours: return fmt::format("{:.1f}", *value);
    case Unit::ratio: return fmt::format("{:.2f}", *value);
    case Unit::share: return fmt::format("{:.1f}%", 100 * *value);
    case Unit::jobs: break;
  }
  return fmt::format("{:.0f}", *value);
}

std::string change_as_text(std::optional<double> before, std::optional<double> after, Unit unit) {
  if (!before || !after || value_as_text(before, unit) == value_as_text(after, unit)) return "";
  if (unit == Unit::jobs) return fmt::format("{:+.0f}", *after - *before);
  if (unit == Unit::share) return fmt::format("{:+.1f} points", 100 * (*after - *before));
  return *before == 0 ? "" : fmt::format("{:+.0f}%", 100 * (*after / *before - 1));
}

std::string letter_of(std::size_t position) { return {static_cast<char>('A' + position)}; }

std::string skipped_line(const Trace& trace) {
  return trace.skipped.empty() ? "" : fmt::format("Rows skipped: {}\n", describe_skipped(trace));
}

std::string overall_table(const Trace& trace, std::span<const Summary> summaries) {
  const Figures recorded{.waits = recorded_waits(trace)};
  const bool has_change = summaries.size() == 2;
  std::vector<TextRow> rows{{"Overall"}};
  for (std::size_t i = 0; i < summaries.size(); ++i) rows[0].push_back(letter_of(i));
  if (has_change) rows[0].emplace_back("Change");
  if (recorded.waits) rows[0].emplace_back("Recorded");
  for (const Measure& measure : measures()) {
    if (measure.scope == Scope::accounts) continue;
    TextRow& row = rows.emplace_back(TextRow{std::string(measure.title)});
    for (const Summary& summary : summaries)
      row.push_back(value_as_text(measure.of(summary.overall), measure.unit));
    if (has_change) {
      row.push_back(
          change_as_text(measure.of(summaries[0].overall), measure.of(summaries[1].overall), measure.unit));
    }
    const auto real = measure.of(recorded);
    if (real && measure.is_wait()) row.push_back(value_as_text(real, measure.unit));
  }
  return align(rows);
}

std::vector<std::string_view> names_in(Groups groups, std::span<const Summary> summaries) {
  std::set<std::string_view> distinct;
  for (const Summary& summary : summaries) {
    for (const auto& [name, figures] : summary.*groups) distinct.insert(name);
  }
  std::vector names(distinct.begin(), distinct.end());
  std::ranges::stable_sort(names, natural_less);
  return names;
}

// A line for each group under each configuration. A column that would be all zeros is left out.
std::string group_table(std::string_view title, Groups groups, std::span<const Summary> summaries) {
  std::vector<Measure> shown;
  std::ranges::copy_if(measures(), std::back_inserter(shown), [&](const Measure& measure) {
    if (measure.scope == Scope::accounts) return groups == &Summary::by_account;
    return measure.scope == Scope::everywhere || std::ranges::any_of(summaries, [&](const Summary& summary) {
             return measure.of(summary.overall).value_or(0) > 0;
           });
  });
  std::vector<TextRow> rows{{std::string(title), ""}};
  for (const Measure& measure : shown) rows[0].emplace_back(measure.title);
  for (const std::string_view name : names_in(groups, summaries)) {
    const std::string label = name.empty() ? "(none)" : cli::printable(std::string(name));
    for (std::size_t i = 0; i < summaries.size(); ++i) {
      const auto group = (summaries[i].*groups).find(std::string(name));
      const Figures figures = group == (summaries[i].*groups).end() ? Figures{} : group->second;
      TextRow& row = rows.emplace_back(TextRow{i == 0 ? label : "", letter_of(i)});
      for (const Measure& measure : shown) row.push_back(value_as_text(measure.of(figures), measure.unit));
    }
  }
  return align(rows);
}

std::string setbacks_as_text(std::span<const Summary> summaries) {
  std::string text;
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    if (!summaries[i].setbacks.empty())
      text += fmt::format("\nJobs that did not run under {}\n", letter_of(i));
    for (const Setback& setback : summaries[i].setbacks) {
      text += fmt::format("  {} {}, first job {}: {}\n", setback.jobs, fate_name(setback.fate),
                          cli::printable(setback.first_job), cli::printable(setback.first_detail));
    }
  }
  return text;
}

}  // namespace

std::string policy_as_text(const Trace& trace, const Summary& summary) {
  std::vector<TextRow> rows{{"Policy", summary.name}, {"Processors", std::to_string(*trace.processors)}};
  for (const Measure& measure : measures()) {
    if (measure.scope != Scope::everywhere) continue;
    rows.push_back({std::string(measure.title), value_as_text(measure.of(summary.overall), measure.unit)});
  }
  return align(rows) + skipped_line(trace);
}

std::string comparison_as_text(const Trace& trace, std::span<const Summary> summaries) {
  std::string text = fmt::format("Jobs in the trace: {}\n{}", trace.jobs.size(), skipped_line(trace));
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    text += fmt::format("{}: {}\n", letter_of(i), cli::printable(summaries[i].name));
  }
  const std::string accounts = names_in(&Summary::by_account, summaries).empty()
                                   ? ""
                                   : group_table("Account", &Summary::by_account, summaries) + "\n";
  return fmt::format("{}\n{}{}\n{}\n{}{}", text, overall_table(trace, summaries), setbacks_as_text(summaries),
                     group_table("Partition", &Summary::by_partition, summaries), accounts,
                     group_table("User", &Summary::by_user, summaries));
}

}  // namespace allot::sim
