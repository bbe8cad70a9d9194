#include "cli/slurm/sreport/sizes.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "cli/slurm/sreport/rows.h"
#include "model/job_facts.h"
#include "model/recorded.h"

namespace allot::cli::sreport {
namespace {

constexpr int kSizeWidth = 13;
constexpr int kSizeWithPercentageWidth = 20;
constexpr int kShareWidth = 12;

bool is_listed(const auto& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& one) { return equals_any_case(one, name); });
}

pb::HistoryQuery query_for_jobs(const Terms& terms) {
  pb::HistoryQuery query;
  query.set_from_ms(terms.query.from_ms());
  query.set_until_ms(terms.query.until_ms() - 1);
  query.set_every_attempt(true);
  pb::JobFilter& filter = *query.mutable_filter();
  filter.add_states(pb::RUNNING);
  filter.mutable_jobs()->Assign(terms.jobs.begin(), terms.jobs.end());
  filter.set_nodes(terms.query.nodes());
  *filter.mutable_gids() = terms.query.gids();
  *filter.mutable_partitions() = terms.query.partitions();
  for (const std::string& wckey : terms.query.wckeys())
    filter.add_wckeys(wckey.substr(wckey.starts_with('*') ? 1 : 0));
  return query;
}

class JobTally {
 public:
  explicit JobTally(const Inquiry& inquiry) : inquiry_(inquiry) {}

  void add_page(const pb::JobPage& page) {
    std::map<std::uint64_t, const pb::Submission*> submissions;
    for (const pb::Submission& submission : page.submissions()) submissions[submission.key()] = &submission;
    for (const pb::JobRecord& job : page.jobs()) {
      const auto submission = submissions.find(job.submission_key());
      if (submission != submissions.end()) add(job, *submission->second);
    }
  }

  void write(pb::UsageReport& report) {
    report.clear_rows();
    for (auto& [key, row] : rows_) *report.add_rows() = std::move(row);
  }

 private:
  void add(const pb::JobRecord& job, const pb::Submission& submission) {
    const pb::UsageQuery& query = inquiry_.terms.query;
    if (!query.users().empty() && !is_listed(query.users(), submission.user())) return;
    const std::int64_t ms = std::min(to_ms(model::end_of_usage(job, inquiry_.now)), query.until_ms()) -
                            std::max(job.start_ms(), query.from_ms());
    if (ms <= 0 && job.start_ms() < query.from_ms()) return;
    // One that ends between two pages comes twice.
    const bool is_repeat = job.has_end_ms() ? unended_.contains({job.key(), job.attempt()})
                                            : !unended_.emplace(job.key(), job.attempt()).second;
    if (is_repeat) return;

    const std::uint64_t held = model::allocated_tres(job.allocation())[inquiry_.report.tres(0)];
    const auto size = static_cast<std::uint32_t>(std::min<std::uint64_t>(held, UINT32_MAX));
    const std::string account = model::recorded_account(submission);
    const std::string wckey = model::recorded_wckey(submission);
    Row& row = rows_[{account, wckey, size}];
    row.set_account(account);
    row.set_wckey(wckey);
    row.set_cpus(size);
    row.set_jobs(row.jobs() + 1);
    row.mutable_used()->Resize(1, 0);
    row.set_used(0, row.used(0) + static_cast<double>(held) *
                                      static_cast<double>(std::max<std::int64_t>(ms, 0)) / 1000);
  }

  const Inquiry& inquiry_;
  std::set<std::pair<std::uint64_t, std::uint32_t>> unended_;
  std::map<std::tuple<std::string, std::string, std::uint32_t>, Row> rows_;
};

// The accounts on whose lines a job in `account` counts.
std::vector<std::string> accounts_shown(const Terms& terms, const AccountTree& tree,
                                        const std::string& account) {
  const auto& named = terms.query.accounts();
  if (terms.flat)
    return named.empty() || is_listed(named, account) ? std::vector{account} : std::vector<std::string>{};
  const std::vector<std::string> path = tree.path_to(account);
  std::vector<std::string> shown;
  for (std::size_t depth = 0; depth < path.size(); ++depth) {
    const bool is_named = named.empty() ? depth == 0 : is_listed(named, path[depth]);
    const std::size_t place = depth + (terms.account_as_parent ? 1 : 0);
    if (is_named && place < path.size()) shown.push_back(path[place]);
  }
  return shown;
}

using Names = std::pair<std::string, std::string>;  // An account and a wckey.

struct SizeTable {
  std::map<Names, std::map<std::uint64_t, double>> lines;  // By the least size of each column.
  std::set<std::uint64_t> columns;
  double whole = 0;
};

SizeTable sort_by_size(const Inquiry& inquiry) {
  const Terms& terms = inquiry.terms;
  const bool shows_accounts = (terms.query.grouping() & pb::UsageQuery::BY_ACCOUNT) != 0;
  const bool shows_wckeys = (terms.query.grouping() & pb::UsageQuery::BY_WCKEY) != 0;
  const AccountTree tree(inquiry.report);
  SizeTable table{.columns = {terms.size_bounds.begin(), terms.size_bounds.end()}};
  if (!terms.size_bounds.empty()) table.columns.insert(0);
  for (const Row& row : inquiry.report.rows()) {
    std::vector<std::string> accounts = accounts_shown(terms, tree, row.account());
    if (accounts.empty() || (!shows_accounts && row.wckey().empty())) continue;
    if (!shows_accounts) accounts = {""};
    if (terms.size_bounds.empty()) table.columns.insert(row.cpus());
    const std::uint64_t column = *std::prev(table.columns.upper_bound(row.cpus()));
    const double amount = terms.count_jobs ? static_cast<double>(row.jobs()) : row.used(0);
    table.whole += amount;
    for (const std::string& account : accounts)
      table.lines[{account, shows_wckeys ? row.wckey() : ""}][column] += amount;
  }
  return table;
}

std::string size_heading(const Inquiry& inquiry, const std::set<std::uint64_t>& columns,
                         std::uint64_t least) {
  const std::string_view unit = inquiry.modes.tres.empty() ? "CPUs" : "TRES";
  const auto next = columns.upper_bound(least);
  if (inquiry.terms.size_bounds.empty()) return fmt::format("{} {}", least, unit);
  if (next == columns.end()) return fmt::format(">= {} {}", least, unit);
  return fmt::format("{}-{} {}", least, *next - 1, unit);
}

void add_size_rows(const Inquiry& inquiry, SizeTable& table, const Layout& layout, Sheet& sheet) {
  constexpr unsigned kBoth = pb::UsageQuery::BY_ACCOUNT | pb::UsageQuery::BY_WCKEY;
  const bool joins_names = (inquiry.terms.query.grouping() & kBoth) == kBoth;
  for (auto& [names, amounts] : table.lines) {
    Row row;
    row.set_account(joins_names ? fmt::format("{}:{}", names.first, names.second) : names.first);
    row.set_wckey(names.second);
    std::vector<std::string>& cells =
        sheet.rows.emplace_back(layout.cells({.inquiry = inquiry, .row = &row}));
    double sum = 0;
    for (const auto& [least, amount] : amounts) sum += amount;
    for (const std::uint64_t least : table.columns) {
      cells.push_back(inquiry.terms.count_jobs ? fmt::format("{:.0f}", amounts[least])
                                               : inquiry.modes.time.show(amounts[least], sum));
    }
    cells.push_back(fmt::format("{:.2f}%", table.whole > 0 ? 100 * sum / table.whole : 0));
  }
}

}  // namespace

Result<> read_jobs_if_needed(const Ask& ask, Inquiry& inquiry) {
  const Terms& terms = inquiry.terms;
  if (inquiry.report.tres(0) == "cpu" && terms.jobs.empty() && terms.query.nodes().empty()) return {};
  pb::Request request;
  *request.mutable_history_query() = query_for_jobs(terms);
  JobTally tally(inquiry);
  do {
    ALLOT_ASSIGN(const pb::Reply reply, ask(request));
    tally.add_page(reply.job_page());
    request.mutable_history_query()->set_cursor(reply.job_page().history_cursor());
  } while (!request.history_query().cursor().empty());
  tally.write(inquiry.report);
  return {};
}

Sheet tabulate_sizes(std::span<const Inquiry> inquiries, const Layout& layout) {
  std::vector<SizeTable> tables;
  std::set<std::uint64_t> columns;
  for (const Inquiry& inquiry : inquiries) columns.merge(tables.emplace_back(sort_by_size(inquiry)).columns);

  const Inquiry& first = inquiries.front();
  const TimeFormat& time = first.modes.time;
  const bool is_wide = time.with_percentage && !time.unit.empty() && !first.terms.count_jobs;
  Sheet sheet = layout.empty_sheet();
  for (const std::uint64_t least : columns) {
    std::string heading = size_heading(first, columns, least);
    const int width =
        std::max(is_wide ? kSizeWithPercentageWidth : kSizeWidth, static_cast<int>(heading.size()));
    sheet.columns.push_back({std::move(heading), width, true});
  }
  sheet.columns.push_back({"% of cluster", kShareWidth});
  for (std::size_t at = 0; at < tables.size(); ++at) {
    tables[at].columns = columns;
    add_size_rows(inquiries[at], tables[at], layout, sheet);
  }
  return sheet;
}

}  // namespace allot::cli::sreport
