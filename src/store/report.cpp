#include "store/report.h"

#include <set>

#include "base/hostlist.h"
#include "base/limits.h"
#include "base/text.h"

namespace allot::store {
namespace {

constexpr std::size_t kReportPageBytes = 8 * limits::kMiB;
constexpr int kMostTresNamed = 256;

// Slurm has these everywhere. No job holds any.
constexpr std::array<std::string_view, 4> kUnheldTres{"energy", "fs/disk", "vmem", "pages"};

Period whole_hours(const pb::UsageQuery& query, Time now) {
  const auto bounded = [&](std::int64_t ms) {
    return std::clamp(from_ms(ms), Time{}, hour_of(now) + kOneHour);
  };
  const Time until = bounded(query.has_until_ms() ? query.until_ms() : INT64_MAX);
  return {hour_of(bounded(query.from_ms())), std::chrono::ceil<std::chrono::hours>(until)};
}

// The common ones first.
Result<std::vector<std::string>> known_tres(const ReportBasis& basis) {
  std::set<std::string> others;
  for (const Era& era : basis.eras) {
    for (const auto& [tres, count] : era.all) others.insert(tres);
  }
  ALLOT_ASSIGN(
      sql::Statement select,
      basis.history.prepare("SELECT DISTINCT tres FROM hourly_load WHERE hour_ms >= ? AND hour_ms < ?"));
  sql::Rows rows = select.query({to_ms(basis.hours.from), to_ms(basis.hours.until)});
  while (rows.next()) others.emplace(rows.bytes(0));
  ALLOT_TRY(rows.status());
  std::vector<std::string> known(kCommonTres.begin(), kCommonTres.end());
  for (const std::string& tres : known) others.erase(tres);
  known.insert(known.end(), others.begin(), others.end());
  return known;
}

Result<std::vector<std::string>> chosen_tres(const ReportBasis& basis) {
  if (basis.query.tres_size() > kMostTresNamed)
    return fail("a report may name at most {} TRES", kMostTresNamed);
  ALLOT_ASSIGN(std::vector<std::string> known, known_tres(basis));
  if (basis.query.tres().empty()) return known;
  const std::string listed = join(known, ", ");
  known.insert(known.end(), kUnheldTres.begin(), kUnheldTres.end());
  std::vector<std::string> chosen;
  for (const std::string& name : basis.query.tres()) {
    const auto found =
        std::ranges::find_if(known, [&](const std::string& tres) { return equals_any_case(tres, name); });
    if (found == known.end()) return fail("Invalid TRES '{}'; this cluster has {}", name, listed);
    if (std::ranges::count(chosen, *found) == 0) chosen.push_back(*found);
  }
  return chosen;
}

Result<std::vector<RunningAttempt>> read_running(sql::Database& history, Time before, Time now) {
  ALLOT_ASSIGN(sql::Statement select, history.prepare(fmt::format(R"(
      SELECT record, submission FROM attempts {} JOIN submissions USING (submission_key)
      WHERE span = 0 AND start_ms IS NOT NULL AND start_ms < ?)",
                                                                  history.indexed_by("running")),
                                                      sql::Reading::in_parts));
  std::vector<RunningAttempt> running;
  pb::JobRecord job;
  pb::Submission submission;
  sql::Rows rows = select.query({to_ms(before)});
  while (rows.next()) {
    ALLOT_TRY(rows.parse(0, job));
    if (!submission.has_key() || submission.key() != job.submission_key())
      ALLOT_TRY(rows.parse(1, submission));
    running.push_back({group_of(job, submission), job.reservation(), time_at_work(job, now),
                       model::allocated_tres(job.allocation())});
  }
  ALLOT_TRY(rows.status());
  return running;
}

Result<> list_node_events(const ReportBasis& basis, pb::UsageReport& report) {
  const pb::UsageQuery& query = basis.query;
  ALLOT_ASSIGN(const std::vector<std::string> names, expand_hostlist(query.nodes()));
  const std::set<std::string> wanted(names.begin(), names.end());
  const Period window{from_ms(query.from_ms()), query.has_until_ms() ? from_ms(query.until_ms()) : kNever};
  ALLOT_ASSIGN(std::vector<pb::NodeEvent> events, read_node_events(basis.history, window));
  for (pb::NodeEvent& event : events) {
    const Era::Node* node = era_at(basis.eras, from_ms(event.start_ms())).find(event.node());
    if (node == nullptr || (!wanted.empty() && !wanted.contains(event.node()))) continue;
    for (const auto& [name, count] : node->tres) {
      pb::Tres& tres = *event.add_tres();
      tres.set_name(name);
      tres.set_count(count);
    }
    *report.add_events() = std::move(event);
  }
  return {};
}

// Leaves the items from number `first` on, as far as they fit a page.
template <typename Items>
void keep_one_page(Items& items, int first, pb::UsageReport& report) {
  items.DeleteSubrange(0, std::min(first, items.size()));
  int kept = 0;
  for (std::size_t bytes = 0; kept < items.size() && bytes < kReportPageBytes; ++kept)
    bytes += items[kept].ByteSizeLong();
  if (kept == items.size()) return;
  items.DeleteSubrange(kept, items.size() - kept);
  report.set_cursor(std::to_string(first + kept));
}

Result<> fill_report(const ReportBasis& basis, pb::UsageReport& report) {
  switch (basis.query.subject()) {
    case pb::UsageQuery::JOBS: return total_jobs(basis, report);
    case pb::UsageQuery::CLUSTER: return divide_capacity(basis, report);
    case pb::UsageQuery::RESERVATIONS: return divide_reservations(basis, report);
    case pb::UsageQuery::NODE_EVENTS: return list_node_events(basis, report);
  }
  return {};
}

}  // namespace

Result<pb::UsageReport> make_report(sql::Database& history, const pb::UsageQuery& query, Time now) {
  const int first = query.cursor().empty() ? 0 : parse_number<int>(query.cursor()).value_or(-1);
  if (first < 0) return fail("the report's cursor is not one that we gave out");
  ReportBasis basis{history, query, now, whole_hours(query, now)};
  ALLOT_ASSIGN(basis.eras, read_eras(history, basis.hours));
  ALLOT_ASSIGN(basis.tres, chosen_tres(basis));
  if (query.subject() != pb::UsageQuery::NODE_EVENTS) {
    const bool is_whole = query.subject() == pb::UsageQuery::RESERVATIONS;
    ALLOT_ASSIGN(basis.running, read_running(history, is_whole ? kNever : basis.hours.until, now));
  }

  pb::UsageReport report;
  report.mutable_tres()->Add(basis.tres.begin(), basis.tres.end());
  measure_capacity(basis, report);
  ALLOT_TRY(fill_report(basis, report));
  keep_one_page(*report.mutable_rows(), first, report);
  keep_one_page(*report.mutable_occurrences(), first, report);
  keep_one_page(*report.mutable_events(), first, report);
  return report;
}

}  // namespace allot::store
